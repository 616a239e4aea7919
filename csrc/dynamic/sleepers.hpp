// Lets a run of candidates share one slot, whose value is a lower bound on all of theirs.
//
// Take the candidates a in [first, last] at time s, and call the points from `last` to s the tail.
// Give a share h of the tail's weight to the head, [a, last), and the rest to the points that follow.
// Splitting a set never raises its cost, so at any later time t,
//
//   before[a] + cost(a, t) >= before[a] + cost(head + h tail) + cost((1 - h) tail + [s, t)).
//
// The sleeper's `bound` is the least of the first two terms. The third is the same for all a, and the
// sweep extends it like any segment. With h = 0, each head would gain by taking its own parameter. The
// share ties it to the tail's, so the bound tightens as the tail outgrows the run, with any number of
// channels.
//
// A sleeper that might hold the best candidate splits in kTile, until none does. Making or splitting one
// reads all of its points, so slots go to sleep only once they have cost as much by staying apart.
// Decisions depend on counts and values alone, and so are the same on every instruction set.
#pragma once

#include "dynamic/lane.hpp"

namespace minpen::dynamic {

class Sleepers {
 public:
  Sleepers(Sweep& sweep, Rows& rows, Lane& lane, Index n_points)
      : sweep_(sweep),
        rows_(rows),
        lane_(lane),
        n_statistics_(sweep.n_statistics()),
        row_size_(kRunsPerRow * n_statistics_),
        before_(new double[n_points]),
        spent_(new double[n_points]),
        tails_(row_size_),
        heads_(row_size_),
        spare_(row_size_) {}

  void restart(Index now) {
    tags_.clear();
    n_shares_ = 0;
    moved_at_ = now;
    next_look_ = 0;
  }

  // After the lane has solved a tile among the slots that are awake. Makes its answer exact.
  void wake(int count) {
    tag_new_slots();
    bool changed = false;
    for (Index run = sweep_.n_slots() - kTile - kWidth; run >= 0; run -= kWidth) {
      const Vec bounds = load(&lane_.bound[run]);
      if (!less(bounds, splat(kInf))) continue;
      Vec lead = splat(kInf);
      for (int j = 0; j < kTile; ++j) lead = vmin(bounds + sweep_.costs(run)[j] - lane_.best[j], lead);
      if (less(Vec{}, lead) == (1u << kWidth) - 1) continue;
      for (Index slot = run + kWidth - 1; slot >= run; --slot) changed |= wake_slot(slot);
    }
    if (changed) lane_.choose(sweep_, count);
  }

  // After a whole tile. Looks for runs of slots with credit, and returns whether any went to sleep.
  bool merge_slots(Index now) {
    next_look_ = std::min(next_look_, grown(lane_.n_alive));
    if (lane_.n_alive < next_look_) return false;
    tag_new_slots();
    const Index n_alive = lane_.n_alive, winner = lane_.last_start(now);
    Index previous = -1;
    for (Index slot = 0; slot < sweep_.n_slots(); ++slot) {
      if (std::min(lane_.before[slot], lane_.bound[slot]) == kInf) continue;
      const Tag& tag = tags_[slot];
      // Pruned candidates before the slot count too, since a sleeper would have to read them.
      const Index span = tag.last - (previous < 0 ? sweep_.start(slot) - 1 : previous);
      const Index credit = now - tag.since - span;
      previous = tag.last;
      const bool ready = credit >= 0 && sweep_.start(slot) != winner;
      if (!run_.empty() && (!ready || lane_.handicap[slot] != lane_.handicap[run_[0].slot])) end_run(now);
      if (ready) run_.push_back({slot, credit});
    }
    end_run(now);
    next_look_ = grown(lane_.n_alive);
    return lane_.n_alive < n_alive;
  }

  // As Lane::move_origin. It must visit every sleeping candidate, so it waits until that is cheap.
  void move_origin(Index now) {
    Index slot = 0;
    while (slot < Index(tags_.size()) && lane_.bound[slot] == kInf) ++slot;
    if (slot < Index(tags_.size()) && 4 * (now - moved_at_) < now - sweep_.start(slot)) return;
    moved_at_ = now;
    const double origin = lane_.move_origin();
    for (; origin != 0 && slot < Index(tags_.size()); ++slot)
      if (lane_.bound[slot] < kInf)
        for (Index a = sweep_.start(slot); a <= tags_[slot].last; ++a) before_[a] -= origin;
  }

  void keep(const std::vector<Index>& slots) { keep_entries(tags_, slots); }

 private:
  // Work is counted in units of one slot extended by one point. Reading a candidate costs a few.
  static constexpr Index kWorkToSleep = 256;  // besides that reading

  static Index grown(Index n_slots) { return n_slots + n_slots / 4 + 3 * kTile; }

  // The parts of a sleeper that had to wake are likely to wake again, so they stay apart for longer.
  static Index delay(Index length) { return 3 * length + 64; }

  struct Tag {
    Index since;         // when the slot began to earn credit
    std::int32_t last;   // candidate; the sweep's start is the first
    std::int32_t share;  // of a sleeper: the set in `shares_` that holds what its tail gave away
  };

  struct Member {
    Index slot;
    Index credit;  // the work that the slot has cost, less its number of candidates
  };

  void tag_new_slots() {
    for (Index slot = Index(tags_.size()); slot < sweep_.n_slots(); ++slot)
      tags_.push_back({sweep_.start(slot), std::int32_t(sweep_.start(slot)), 0});
  }

  // Returns whether a candidate woke and won.
  bool wake_slot(Index slot) {
    if (lane_.bound[slot] == kInf || !lane_.is_beaten(sweep_, slot, lane_.bound[slot])) return false;
    split(slot);
    bool won = false;
    for (Index part = slot + kTile; part > slot; --part)
      won |= lane_.before[part] < kInf ? lane_.offer(sweep_, part) : wake_slot(part);
    return won;
  }

  void split(Index slot) {
    const Index now = sweep_.start(sweep_.n_slots() - kTile);
    const Strips strips(sweep_.start(slot), tags_[slot].last);
    load_tail(sweep_.remembered(), slot);
    spread_tail(strips);
    for (std::vector<double>* column : {&lane_.before, &lane_.bound, &lane_.spent})
      column->insert(column->begin() + slot + 1, kTile, kInf);
    lane_.handicap.insert(lane_.handicap.begin() + slot + 1, kTile, double(lane_.handicap[slot]));
    tags_.insert(tags_.begin() + slot + 1, kTile, Tag{});
    lane_.bound[slot] = kInf;

    Index starts[kTile], share = 0;
    if (strips.length > 1) {
      double shares[kTile];
      for (int i = 0; i < kTile; ++i) shares[i] = choose_share(strips.length, now - strips.last_of(i));
      share = give_shares(shares, kTile);
      rows_.search_strips(heads_.data(), strips, before_.get(), &lane_.bound[slot + 1]);
    }
    lane_.n_alive -= 1;
    for (int i = 0; i < kTile; ++i) {
      const Index part = slot + 1 + i, last = strips.last_of(i);
      starts[i] = strips.first_of(i);
      tags_[part] = {now + delay(strips.length), std::int32_t(last), std::int32_t(share + i)};
      if (strips.length == 1 && last >= strips.first)
        lane_.before[part] = before_[last], lane_.spent[part] = spent_[last];
      lane_.n_alive += std::min(lane_.before[part], lane_.bound[part]) < kInf;
    }
    sweep_.insert(slot, starts, tails_.data());
  }

  // Puts a run of slots to sleep if that pays. A long sleeper waits for others of its length.
  void end_run(Index now) {
    std::size_t from = 0;
    const auto length = [&](std::size_t to) { return tags_[run_[to].slot].last + 1 - sweep_.start(run_[from].slot); };
    while (from < run_.size() && 3 * length(from) > length(run_.size() - 1)) ++from;
    Index credit = 0;
    for (std::size_t i = from; i < run_.size(); ++i) credit += run_[i].credit;
    if (credit >= kWorkToSleep) put_to_sleep(from, now);
    run_.clear();
  }

  void put_to_sleep(std::size_t from, Index now) {
    const Index slot = run_.back().slot;
    const Strips strips(sweep_.start(run_[from].slot), tags_[slot].last);
    load_tail(sweep_.statistics(), slot);
    Index next = strips.first;
    for (std::size_t i = from; i < run_.size(); ++i) {
      const Index member = run_[i].slot, start = sweep_.start(member);
      for (; next < start; ++next) before_[next] = kInf;  // These were pruned.
      if (lane_.before[member] < kInf) before_[start] = lane_.before[member], spent_[start] = lane_.spent[member];
      lane_.before[member] = lane_.bound[member] = kInf;
      next = tags_[member].last + 1;
    }
    for (Index member = run_[from].slot; member <= slot; ++member) sweep_.set_start(member, strips.first);

    double shares[kTile], least[kTile];
    std::fill_n(shares, kTile, choose_share(strips.last + 1 - strips.first, now - strips.last));
    const Index share = give_shares(shares, 1);
    copy_set(tails_.data(), 0, sweep_.statistics(), slot, n_statistics_);
    tails_.swap(heads_);
    spread_tail(strips);
    rows_.search_strips(tails_.data(), strips, before_.get(), least);
    lane_.bound[slot] = *std::min_element(least, least + kTile);
    lane_.n_alive -= Index(run_.size() - from) - 1;
    tags_[slot] = {now, std::int32_t(strips.last), std::int32_t(share)};
  }

  // The slack is about length / (share * tail) + share. A power of two leaves whole weights exact.
  static double choose_share(Index length, Index tail) {
    double share = 0.5;
    while (share * share * double(tail) > 12 * double(length)) share /= 2;
    return share;
  }

  // Makes the first set of `tails_` the whole tail of a slot.
  void load_tail(const Vec* statistics, Index slot) {
    copy_set(statistics, slot, tails_.data(), 0, n_statistics_);
    if (lane_.bound[slot] == kInf) return;
    copy_set(shares_.data(), tags_[slot].share, spare_.data(), 0, n_statistics_);
    rows_.join(tails_.data(), spare_.data());
  }

  // Makes set i of `tails_` its first set joined to the points from the last position of strip i on.
  void spread_tail(const Strips& strips) {
    std::fill(spare_.begin(), spare_.end(), Vec{});
    rows_.add_strips(spare_.data(), strips);
    shift_sets<1>(spare_.data(), tails_.data(), heads_.data(), n_statistics_);
    tails_.swap(heads_);
    join_later<1>(), join_later<2>(), join_later<4>();
    sweep_.work += (2 * strips.length + kTile) * kTile * n_statistics_;
  }

  template <int kDistance>
  void join_later() {
    shift_sets<kDistance>(tails_.data(), nullptr, spare_.data(), n_statistics_);
    rows_.join(tails_.data(), spare_.data());
  }

  // Moves a share of each tail to `heads_`. Stores the first `count`, and returns where.
  Index give_shares(double* shares, int count) {
    heads_ = tails_;
    rows_.scale(heads_.data(), shares);
    for (int i = 0; i < kTile; ++i) shares[i] = 1 - shares[i];
    rows_.scale(tails_.data(), shares);
    if (Index(shares_.size()) < (n_shares_ / kTile + 2) * row_size_) make_room_for_shares();
    for (int i = 0; i < count; ++i) copy_set(heads_.data(), i, shares_.data(), n_shares_++, n_statistics_);
    return n_shares_ - count;
  }

  // Also forgets those of slots that are gone.
  void make_room_for_shares() {
    std::vector<Vec> kept((4 * sweep_.n_slots() / kTile + 2) * row_size_);
    n_shares_ = 0;
    for (std::size_t slot = 0; slot < tags_.size(); ++slot) {
      if (lane_.bound[slot] == kInf) continue;
      copy_set(shares_.data(), tags_[slot].share, kept.data(), n_shares_, n_statistics_);
      tags_[slot].share = std::int32_t(n_shares_++);
    }
    shares_.swap(kept);
  }

  Sweep& sweep_;
  Rows& rows_;
  Lane& lane_;
  const Index n_statistics_, row_size_;
  std::unique_ptr<double[]> before_, spent_;  // The lane's, by position, for candidates that sleep.
  std::vector<Tag> tags_;                     // By slot.
  std::vector<Vec> shares_;
  Index n_shares_ = 0;
  Index moved_at_ = 0, next_look_ = 0;
  std::vector<Member> run_;
  std::vector<Vec> tails_, heads_, spare_;  // One row each.
};

}  // namespace minpen::dynamic
