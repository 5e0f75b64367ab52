import unittest

import tally


class Package(unittest.TestCase):
    def test_it_says_what_it_does(self):
        self.assertIn("words", tally.__doc__)
