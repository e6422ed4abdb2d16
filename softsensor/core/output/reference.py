"""Prints the manual's tables of statuses and causes: python -m softsensor.core.output.reference"""

from softsensor.core.output.causes import CAUSES
from softsensor.core.output.status import STATUSES_WITH_A_VALUE
from softsensor.core.records import Status


def reference() -> str:
    lines = ["| Status (code) | Value shown | Cause | What happened | What to do |", "|---|---|---|---|---|"]
    for status in Status:
        heading = f"| {status} ({status.code}) | {'yes' if status in STATUSES_WITH_A_VALUE else 'no'} |"
        causes = {key: cause for key, cause in CAUSES.items() if cause.status is status}
        if status is Status.GOOD:
            lines.append(f"{heading} | The value can be trusted. The causes below this are notices. | |")
            heading = "| | |"
        for key, cause in causes.items():
            lines.append(f"{heading} `{key}` | {cause.meaning} | {cause.remedy} |")
            heading = "| | |"
    return "\n".join(lines)


if __name__ == "__main__":
    print(reference())
