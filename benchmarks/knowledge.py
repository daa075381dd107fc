"""Adding documents, and searching 50,000 passages by library and by whole turn."""

import argparse
import contextlib
import itertools
import random
import resource
import statistics
import tempfile
import time
from pathlib import Path

from bot.documents import extract
from tests.support.businesses import sample
from tests.support.documents import docx, pdf
from tests.support.running.deployment import Deployment
from tests.support.stand_ins.fake_services import World

BOT = "bots: {soporte: {tools: [ayuda]}}\ntools: {ayuda: {uses: knowledge.search}}"
SYLLABLES = [a + b for a in "bcdfglmnprstv" for b in ("a", "e", "i", "o", "u", "ón", "ía")]
PASSAGES, DOCUMENTS, WORDS, QUESTIONS = 50_000, 500, 80, 300

rng = random.Random(7)
vocabulary = ["".join(rng.choices(SYLLABLES, k=rng.randint(2, 4))) for _ in range(50_000)]
zipf = list(itertools.accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))


def words(count):
    return " ".join(rng.choices(vocabulary, cum_weights=zipf, k=count))


@contextlib.contextmanager
def timed(label):
    started, own = time.perf_counter(), time.process_time()
    yield
    seconds, own = time.perf_counter() - started, time.process_time() - own
    print(f"{label}: {seconds:.2f} s, with {own:.2f} s of CPU in this process")


def latencies(label, act, inputs):
    spans = []
    for one in inputs:
        started = time.perf_counter()
        act(one)
        spans.append(1000 * (time.perf_counter() - started))
    p99 = statistics.quantiles(spans, n=100, method="inclusive")[98]
    print(f"{label}: median {statistics.median(spans):.1f} ms, p99 {p99:.1f} ms")


def formats(child, count):
    texts = [words(WORDS) for _ in range(count)]
    files = {
        "a.pdf": pdf(*("\n".join(words(10) for _ in range(40)) for _ in range(count // 5))),
        "a.docx": docx("Manual", *texts),
        "a.html": "".join(f"<h2>{words(2)}</h2><p>{text}" for text in texts).encode(),
        "a.md": "\n\n".join(f"## {words(2)}\n{text}" for text in texts).encode(),
        "a.csv": "\n".join(["n;texto", *(f"{n};{text}" for n, text in enumerate(texts))]).encode(),
    }
    for name, data in files.items():
        with timed(f"read {count * WORDS:,} words of {Path(name).suffix}"):
            extract.passages_in(child, name, data)


def measure(talcual, scale):
    library, per_document = talcual.services.library, PASSAGES // DOCUMENTS
    documents = [
        [words(WORDS) + "." for _ in range(per_document)]
        for _ in range(max(1, int(DOCUMENTS * scale)))
    ]
    with extract.reader() as child:
        formats(child, max(5, int(2500 * scale)))
        with timed(f"add {len(documents)} documents"):
            for number, texts in enumerate(documents):
                library.add(child, "soporte", f"{number}.txt", "\n\n".join(texts).encode())
        with timed(f"index {sum(row.passages for row in talcual.rows('documents')):,} passages"):
            library.index_of("soporte", "es")
        with timed("add and index one more"):
            library.add(child, "soporte", "more.txt", words(WORDS).encode())
            library.index_of("soporte", "es")

    def questions(length):
        passages = (rng.choice(rng.choice(documents)).split() for _ in range(QUESTIONS))
        return [" ".join(rng.sample(passage, length)) for passage in passages]

    for length in (2, 6, 30):
        search = lambda question: library.search("soporte", "es", question)  # noqa: E731
        latencies(f"search for {length} words", search, questions(length))
    turn = lambda question: talcual.customer().say(question)  # noqa: E731
    latencies("webhook to reply, with no model", turn, questions(6)[:100])
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024
    index = sum(file.stat().st_size for file in talcual.folder.glob("data/knowledge/*/*"))
    print(f"largest child: {peak} MB; index on disk: {index // 10**6} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1)
    scale = parser.parse_args().scale
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(World()) as world:
        sample.serve_api(world)
        with contextlib.closing(Deployment(world, Path(folder), None)) as talcual:
            talcual.publish(BOT)
            measure(talcual, scale)


if __name__ == "__main__":
    main()
