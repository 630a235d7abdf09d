"""Run folders: a finished selection, kept on disk and applied to new samples."""
