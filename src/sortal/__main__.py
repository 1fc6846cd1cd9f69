from sortal.cli import run

run()
