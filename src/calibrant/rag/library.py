"""Building indexes from folders, and opening them from the shelves."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path

from calibrant.domain.index import IndexInfo
from calibrant.domain.progress import Listener, Progress
from calibrant.domain.record import digest, text_digest, well_formed
from calibrant.domain.system import RagSpec
from calibrant.errors import InputError, NotFoundError
from calibrant.llm.shelf import Shelf
from calibrant.rag.documents import Documents, read_documents
from calibrant.rag.edits import Edit, Piece, cut_document
from calibrant.rag.index import Entry, Index, batches, decode_pieces, encode_pieces, fetch
from calibrant.rag.terms import TERMS_VERSION, Analyser

_Edits = Mapping[str, list[Edit]]


class Library:
    """`archive` holds texts, chunks' spans and manifests for good; `cache`, all the rest."""

    def __init__(self, archive: Shelf, cache: Shelf, listener: Listener) -> None:
        self._archive = archive
        self.cache = cache
        self._listener = listener
        self._manifests: dict[str, dict[str, Entry]] = {}

    def build(
        self, spec: RagSpec, folder: Path, given: Mapping[str, dict[str, str]] | None = None
    ) -> list[IndexInfo]:
        """An index for each source of `spec.documents`, as it is now.

        `given` holds the texts of those sources that are not paths.
        """
        sources: dict[Path | str, tuple[str, Documents]] = {}
        texts: dict[str, str] = {}
        files: set[Path] = set()
        for source in dict.fromkeys(spec.sources):
            key: Path | str = source
            if given and source in given:
                documents, home = Documents(given[source]), Path("/", source.partition(":")[2])
            else:
                path = folder / Path(source).expanduser()
                if (key := path.resolve()) in sources:
                    continue
                documents = read_documents(path, self._listener, self.cache)
                if len(spec.sources) > 1:
                    documents.texts = self._read_once(documents.texts, files, path)
                if not documents.texts:
                    continue
                home = (path if path.is_dir() else path.parent).resolve()
            documents.texts = self._named_apart(documents.texts, texts, home)
            texts |= documents.texts
            sources[key] = source, documents
        edits = self._edits(spec, texts)
        return [self._build(spec, *each, edits) for each in sources.values()]

    def open(self, index_id: str) -> Index:
        return Index(index_id, list(self._manifest(index_id).values()), self._archive)

    def documents(self, index_id: str) -> dict[str, str]:
        """The digest of each document's text, by `doc`."""
        return {doc: entry.text_digest for doc, entry in self._manifest(index_id).items()}

    def text(self, index_id: str, doc: str) -> str:
        """A document as it was read, before any exclusion or patch."""
        if (entry := self._manifest(index_id).get(doc)) is None:
            raise NotFoundError(f"The index {index_id} holds no document {doc!r}.")
        return fetch(self._archive, [entry.text_key])[0].decode()

    def texts(self, index_id: str, docs: Sequence[str]) -> Iterator[tuple[str, str]]:
        """`text` for many documents, each after its name."""
        manifest = self._manifest(index_id)
        for batch in batches(docs):
            stored = fetch(self._archive, [manifest[doc].text_key for doc in batch])
            yield from zip(batch, (text.decode() for text in stored), strict=True)

    def terms(self, index: Index) -> list[bytes]:
        """The terms of each document's chunks, made again where the cache has lost them."""
        terms: list[bytes] = []
        analyser = Analyser()
        progress = Progress("Opening the index", len(index.documents))
        with self._listener.watch([progress]):
            for batch in batches(index.documents):
                keys = [_terms_key(entry) for entry, _ in batch]
                kept = self.cache.get_many(set(keys))
                if lost := [each for each, key in zip(batch, keys, strict=True) if key not in kept]:
                    texts = index.texts([entry for entry, _ in lost])
                    made = {
                        _terms_key(entry): _terms(analyser, text, pieces)
                        for (entry, pieces), text in zip(lost, texts, strict=True)
                    }
                    self.cache.put_many(made)
                    kept |= made
                terms += [kept[key] for key in keys]
                progress.done += len(batch)
        return terms

    def _manifest(self, index_id: str) -> dict[str, Entry]:
        if index_id not in self._manifests:
            key = _manifest_key(index_id)
            if not (found := self._archive.get_many([key])):
                raise NotFoundError(f"There is no index {index_id!r} in this workspace.")
            entries = json.loads(found[key])["documents"]
            self._manifests[index_id] = {fields[0]: Entry(*fields) for fields in entries}
        return self._manifests[index_id]

    def _read_once(self, texts: dict[str, str], files: set[Path], source: Path) -> dict[str, str]:
        """Less the `files` that an earlier source has read, to which the rest are added."""
        home = source if source.is_dir() else source.parent
        paths = {doc: (home / doc).resolve() for doc in texts}
        repeated = [doc for doc, path in paths.items() if path in files]
        if repeated:
            others = f" and {len(repeated) - 1:,} more" if len(repeated) > 1 else ""
            self._listener.notice(
                f"{source} overlaps an earlier source under `documents`, so only that one indexes "
                f"{home / repeated[0]}{others}."
            )
        own = {doc: text for doc, text in texts.items() if paths[doc] not in files}
        files.update(paths.values())
        return own

    def _named_apart(
        self, texts: dict[str, str], taken: Mapping[str, str], home: Path
    ) -> dict[str, str]:
        """A name that an earlier source has taken gets its folder's name in front."""
        names = {}
        for doc in texts:
            name, outer = doc, list(home.parts[1:])
            while name in taken or (name != doc and name in texts):
                name = f"{well_formed(outer.pop()) if outer else '_'}/{name}"
            names[doc] = name
        if renamed := [(doc, name) for doc, name in names.items() if doc != name]:
            doc, name = renamed[0]
            others = f" So it is with {len(renamed) - 1:,} more." if len(renamed) > 1 else ""
            self._listener.notice(
                f"An earlier source under `documents` also holds {doc}, so the one in {home} "
                f"goes by {name} in contexts, tests, exclusions and patches.{others}"
            )
        return dict(sorted((names[doc], text) for doc, text in texts.items()))

    def _edits(self, spec: RagSpec, texts: Mapping[str, str]) -> _Edits:
        """Text that is gone needs no excluding, but a patch that misses would lose its text."""
        edits: dict[str, set[Edit]] = defaultdict(set)
        for exclusion in spec.exclusions:
            length = len(texts.get(exclusion.doc, ""))
            start, end = exclusion.span or (0, length)
            if start < length:
                edits[exclusion.doc].add(Edit(start, min(end, length), None))
            else:
                cause = _why_unmatched(exclusion.doc, start, texts)
                self._listener.notice(f"An exclusion matches nothing: {cause} Fix or remove it.")
        for patch in spec.patches:
            if patch.span[1] > len(texts.get(patch.doc, "")):
                cause = _why_unmatched(patch.doc, patch.span[1], texts)
                raise InputError(
                    f"A patch does not fit: {cause} Fix or remove it.", field="patches"
                )
            edits[patch.doc].add(Edit(*patch.span, patch.text))
        return {doc: sorted(each, key=lambda edit: edit[:2]) for doc, each in edits.items()}

    def _build(self, spec: RagSpec, source: str, documents: Documents, edits: _Edits) -> IndexInfo:
        entries = []
        for doc, text in documents.texts.items():
            content = text_digest(text)
            recipe = [content, spec.chunk_size, spec.overlap, edits.get(doc, [])]
            entries.append(Entry(doc, content, digest(recipe)))
        chunk_count, changed_count = self._shelve(entries, documents.texts, spec, edits)
        index_id = f"idx_{digest(entries)}"
        manifest = {
            "chunkSize": spec.chunk_size,
            "chunkOverlap": spec.overlap,
            "documents": entries,
        }
        # Last, so that an index that can be found is whole.
        self._archive.put_many({_manifest_key(index_id): json.dumps(manifest).encode()})
        return IndexInfo(
            id=index_id,
            source=source,
            document_count=len(entries),
            chunk_count=chunk_count,
            skipped=documents.skipped,
            changed_count=changed_count,
            chunk_size=spec.chunk_size,
            chunk_overlap=spec.overlap,
        )

    def _shelve(
        self, entries: Sequence[Entry], texts: Mapping[str, str], spec: RagSpec, edits: _Edits
    ) -> tuple[int, int]:
        """Chunks the documents that need it. Returns the count of all chunks, and of those."""
        chunk_count = changed_count = 0
        analyser = Analyser()
        progress = Progress("Indexing documents", len(entries))
        with self._listener.watch([progress]):
            for batch in batches(entries):
                shelved = self._archive.get_many({entry.pieces_key for entry in batch})
                new_texts, new_pieces, new_terms = {}, {}, {}
                for entry in batch:
                    if entry.pieces_key in shelved:
                        pieces = decode_pieces(shelved[entry.pieces_key])
                    else:
                        text, own_edits = texts[entry.doc], edits.get(entry.doc, [])
                        pieces = cut_document(text, spec.chunk_size, spec.overlap, own_edits)
                        new_texts[entry.text_key] = text.encode()
                        new_pieces[entry.pieces_key] = encode_pieces(pieces)
                        if spec.retrieval != "dense":
                            new_terms[_terms_key(entry)] = _terms(analyser, text, pieces)
                        changed_count += 1
                    chunk_count += len(pieces)
                    progress.done += 1
                if new_pieces:
                    # Texts first: chunks that are on the shelf vouch for their text.
                    self._archive.put_many(new_texts)
                    self._archive.put_many(new_pieces)
                    self.cache.put_many(new_terms)
        return chunk_count, changed_count


def _manifest_key(index_id: str) -> str:
    return f"index:{index_id}"


def _terms_key(entry: Entry) -> str:
    return f"terms:{TERMS_VERSION}:{entry.pieces_digest}"


def _terms(analyser: Analyser, text: str, pieces: list[Piece]) -> bytes:
    """A chunk is also found by the headings that it stands under."""
    return analyser.chunks([f"{piece.headings}\n{piece.text_in(text)}" for piece in pieces])


def _why_unmatched(doc: str, position: int, texts: Mapping[str, str]) -> str:
    if doc in texts:
        return f"it names position {position:,} of {doc}, which has {len(texts[doc]):,} characters."
    guesses = get_close_matches(doc, texts, n=1)
    return f"there is no document {doc!r}." + "".join(f" Did you mean {g!r}?" for g in guesses)
