"""Finds wrong rejections by sending generated input to the subject and to the reference."""
