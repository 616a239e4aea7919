from minpen._cli import run

run()
