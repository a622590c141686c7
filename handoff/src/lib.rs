//! Capture, seed, ladder, bundle and audit for noloss.
