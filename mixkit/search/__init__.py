"""Search for the mix that scores best, in few proxy runs.

One run goes like this. `loop` asks `confirmation` for the next mix: a repeat, or a sampler's. `arm_builder`
builds its arm and passes it through the gate. `proxies.launcher` starts a proxy, which trains on the arm and
measures a metric for each task. `recorder` weighs those into a score and appends the run to the `report`.
After the last run, `outcome` measures the `lift`, and `conclusion` makes the `recommendation`.
"""
