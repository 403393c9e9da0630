"""Linux's sound servers, PulseAudio and PipeWire, both through PulseAudio's protocol."""
