"""Steps, the device protocols, and the real devices that implement them."""
