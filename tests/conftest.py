import os

from hypothesis import settings

os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests already run on every core

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
