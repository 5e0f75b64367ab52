from collections import Counter


def commonest(words, most):
    return Counter(words).most_common(most)
