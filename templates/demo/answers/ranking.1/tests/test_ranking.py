import unittest

from tally.ranking import commonest


class Ranking(unittest.TestCase):
    def test_the_commonest_comes_first(self):
        self.assertEqual(commonest(["a", "b", "b"], 1), [("b", 2)])
