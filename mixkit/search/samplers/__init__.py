"""Search methods. Each is one class that implements `interface.Sampler`."""
