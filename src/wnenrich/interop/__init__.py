"""Links in the forms that people and other libraries take."""
