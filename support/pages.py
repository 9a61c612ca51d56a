"""Reading HTML as a browser would."""

from html.parser import HTMLParser

HOSTILE = ["<b>bold", "$_{", "<script>alert(1)</script>"]


class Page(HTMLParser):
    """The tags of some HTML with their attributes, and the text that a reader sees."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data
