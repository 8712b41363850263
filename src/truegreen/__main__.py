from truegreen.cli import console

console()
