"""The parser of worker.py, for the family in acme_family.py."""

import worker

worker.OPENER, worker.CLOSER = "<|act|>", "<|done|>"
worker.TARGET["families"] = ["acme"]

if __name__ == "__main__":
    worker.main()
