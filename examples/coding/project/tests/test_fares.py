import unittest

from fares import fare


class Fares(unittest.TestCase):
    def test_a_small_child_goes_free(self):
        assert fare(5) == 0

    def test_an_older_child_pays_half(self):
        assert [fare(6), fare(15)] == [200, 200]

    def test_an_adult_pays_in_full(self):
        assert fare(16) == 400
