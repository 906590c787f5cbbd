# pip install litellm
import time

import desk
import litellm

for question in desk.QUESTIONS:
    desk.own_loop(litellm.completion, question)
time.sleep(2)  # Its callbacks run in threads that it does not wait for.
