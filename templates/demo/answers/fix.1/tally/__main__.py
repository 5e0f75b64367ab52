import sys
from pathlib import Path

from tally.ranking import commonest
from tally.words import words

try:
    text = Path(sys.argv[1]).read_text()
except OSError as error:
    sys.exit(f"tally: {error.filename}: {error.strerror}")
for word, times in commonest(words(text), 3):
    print(times, word)
