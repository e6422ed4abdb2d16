"""How a benchmark ends."""


def exit_code(verdicts):
    """Prints each (text, whether its target was met). Returns 1 if any was missed, or if there is none."""
    verdicts = list(verdicts) or [("nothing was measured", False)]
    print("\nTargets are in brackets.")
    for text, met in verdicts:
        print("met " if met else "MISS", text)
    return int(not all(met for _, met in verdicts))
