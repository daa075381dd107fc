"""An admin at the studio of a `Deployment`, whose forms are sent as a browser would send them."""

from functools import cached_property

from bs4 import BeautifulSoup

from bot.definition.versions.drafts import Draft
from tests.support.users.console import logged_in


class Page:
    def __init__(self, client, response):
        self.client, self.status, self.html = client, response.status_code, response.text
        self.url = response.request.full_path

    @cached_property
    def soup(self):
        return BeautifulSoup(self.html, "html.parser")

    @cached_property
    def text(self):
        return " ".join(self.soup.get_text(" ").split())

    def values(self, form):
        found = {}
        for one in form.select("input[name], textarea[name], select[name]"):
            if one.find_parent("template") or one.has_attr("disabled") or one.get("type") == "file":
                continue
            if one.name == "select":
                option = one.select_one("[selected]") or one.option
                value = option.get("value", option.text)
            elif one.name == "textarea":
                value = one.text.removeprefix("\n").replace("\n", "\r\n")
            elif one.get("type") == "checkbox" and not one.has_attr("checked"):
                continue
            else:
                value = one.get("value", "")
            found.setdefault(one["name"], []).append(value)
        return found

    def press(self, label, typed=()):
        button = next(one for one in self.soup("button") if one.text.strip() == label)
        form = (
            self.soup.find(id=button["form"]) if button.get("form") else button.find_parent("form")
        )
        own = {button["name"]: button["value"]} if button.get("name") else {}
        action = button.get("formaction") or form.get("action") or self.url
        data = self.values(form) | own | dict(typed)
        return Page(self.client, self.client.post(action, data=data, follow_redirects=True))

    def save(self, typed=()):
        return self.press("Guardar en el borrador", typed)

    def ask(self, action, typed=()):
        """What the tool form's script does."""
        path, _, query = self.url.partition("?")
        data = self.values(self.soup.find(id="entry-form")) | dict(typed)
        return self.client.post(f"{path}/{action}?{query}", data=data).json

    def beside(self, name):
        return self.soup.find(attrs={"data-issues": name}).text

    def input(self, name):
        return self.values(self.soup)[name][-1]


class Editor:
    def __init__(self, talcual, name="ana"):
        self.talcual, self.client = talcual, logged_in(talcual, name=name)

    def open(self, path):
        return Page(self.client, self.client.get("/studio" + path))

    def publish(self):
        return self.open("/versions").press("Publicar")

    @property
    def draft(self):
        return self.talcual.database.read(Draft)
