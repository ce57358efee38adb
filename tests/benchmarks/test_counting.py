import base64
import random
from io import BytesIO

from PIL import Image

from benchmarks.counting import prompt_tokens, reported_prompt


def with_picture():
    noise = random.Random(1).randbytes(300 * 250)
    Image.frombytes("L", (300, 250), noise).save(out := BytesIO(), "PNG")
    url = f"data:image/png;base64,{base64.b64encode(out.getvalue()).decode()}"
    return {"messages": [{"content": [{"image_url": {"url": url}}]}]}, url


def test_a_picture_counts_by_its_area():
    assert prompt_tokens(with_picture()[0]) == 100


def test_only_a_count_that_took_the_picture_for_text_is_corrected():
    request, url = with_picture()
    assert reported_prompt(40 + len(url) // 4, request) == 140
    assert reported_prompt(1_145, request) == 1_145
    assert reported_prompt(70, {"messages": [{"content": "Hi"}]}) == 70
