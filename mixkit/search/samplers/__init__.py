"""Search methods: each proposes the next mix to run."""
