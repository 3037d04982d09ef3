"""Speech recognition: VAD, windowing, the Whisper and CTC recognisers, and n-gram language models."""
