"""The background process, which the first kernel found missing starts."""

from segmenter.ahead.running import compile_quietly

if __name__ == "__main__":
    compile_quietly()
