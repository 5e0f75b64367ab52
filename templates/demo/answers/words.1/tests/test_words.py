import unittest

from tally.words import words


class Words(unittest.TestCase):
    def test_punctuation_is_dropped(self):
        self.assertEqual(words("Stop, then go."), ["stop", "then", "go"])
