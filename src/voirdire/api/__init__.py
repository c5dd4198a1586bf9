"""What every public function and result shares: checked arguments, objects for names, and views."""
