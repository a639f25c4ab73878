"""The chains behind links: explanations, and the page that shows them."""
