import sys
from pathlib import Path

from tally.ranking import commonest
from tally.words import words

for word, times in commonest(words(Path(sys.argv[1]).read_text()), 3):
    print(times, word)
