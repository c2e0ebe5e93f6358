"""Search for the mix that scores best, in few proxy runs.

One run goes like this. `loop` asks a sampler for a mix within the `space`. `arm_builder` builds that mix's
arm and passes it through the gate. `proxies.launcher` starts a proxy, which trains on the arm and measures
a metric for each task. `recorder` weighs those into a score and appends the run to the `report`. After the
last run, `conclusion` fits a surrogate to the report and makes the `recommendation`.
"""
