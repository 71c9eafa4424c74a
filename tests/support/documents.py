"""Folders of documents, and a rag system over them."""

import io
from pathlib import Path

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from calibrant.domain.case import Case
from calibrant.domain.progress import Listener
from calibrant.domain.system import RagSpec
from calibrant.llm.shelf import MemoryShelf
from calibrant.rag.library import Library
from calibrant.systems.rag import RagSystem


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def pdf(*pages, password=None):
    """A page that is None is a scan, with a picture and no text."""
    writer = PdfWriter()
    font = _names(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica")
    for text in pages:
        page = writer.add_blank_page(600, 800)
        if text is None:
            page[NameObject("/Resources")] = _names(XObject=_names(Im1=_names(Subtype="/Image")))
        else:
            page[NameObject("/Resources")] = _names(Font=_names(F1=font))
            stream = DecodedStreamObject()
            stream.set_data(f"BT /F1 12 Tf 50 700 Td ({text}) Tj ET".encode())
            page.replace_contents(stream)
    if password is not None:
        writer.encrypt(password, "owner")
    content = io.BytesIO()
    writer.write(content)
    return content.getvalue()


def _names(**entries):
    return DictionaryObject(
        {
            NameObject(f"/{key}"): NameObject(value) if isinstance(value, str) else value
            for key, value in entries.items()
        }
    )


class Corpus:
    """`docs/` in a folder, and a library whose shelves are in memory."""

    def __init__(self, folder: Path, files):
        self.folder = folder
        write(folder / "docs", files)
        self.archive, self.cache, self.listener = MemoryShelf(), MemoryShelf(), Listener()

    @property
    def library(self):
        """A new one each time, as another process would have."""
        return Library(self.archive, self.cache, self.listener)

    def build(self, **settings):
        return self.library.build(_spec(settings), self.folder)

    def chunks(self, **settings):
        return [chunk for info in self.build(**settings) for chunk in self.library.open(info.id)]

    def unprepared(self, pool=None, **settings):
        index_ids = [info.id for info in self.build(**settings)]
        return RagSystem(_spec(settings), index_ids, self.library, pool)

    async def system(self, pool=None, **settings):
        system = self.unprepared(pool, **settings)
        await system.prepare(self.listener)
        return system

    async def ask(self, question, pool=None, **settings):
        case = question if isinstance(question, Case) else Case(question=question)
        return await (await self.system(pool, **settings)).answer(case)

    async def found(self, question, pool=None, **settings):
        return [each.doc for each in (await self.ask(question, pool, **settings)).contexts]


def _spec(settings):
    return RagSpec(**{"type": "rag", "documents": "docs"} | settings)
