id: tally
title: Count the words of a file
goal: "`python3 -m tally FILE` prints the three commonest words."
features:
  - id: words
    description: Split text into lower-case words, without punctuation.
    needs: []
  - id: ranking
    description: Rank words by how often they occur.
    needs: []
  - id: cli
    description: Print the three commonest words of a file.
    needs: [words, ranking]
    fulfills: [TOP, MISSING]
assertions:
  - id: TOP
    text: The commonest word comes first.
    run: python3 -m tally sample.txt | head -n 1 | grep -qx '3 it'
  - id: MISSING
    text: A missing file gives a message and no traceback.
