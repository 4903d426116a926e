import unittest

from durations import parse, show


class Parse(unittest.TestCase):
    def test_adds_up_its_parts(self):
        self.assertEqual(parse("1h30m"), 5400)

    def test_refuses_an_unknown_unit(self):
        with self.assertRaises(ValueError):
            parse("3x")


class Show(unittest.TestCase):
    def test_leaves_out_empty_parts(self):
        self.assertEqual(show(3605), "1h5s")

    def test_zero(self):
        self.assertEqual(show(0), "0s")
