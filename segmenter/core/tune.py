from types import SimpleNamespace

T = SimpleNamespace(
    bands=4,
    light=32,
    bin=0.5,
    follow=0.6,
    cell=0.5,
    stop=0.1,
    over=1.0,
    rowh=0.5,
    cap=0.5,
    samecap=0.75,
    tol=0.5,
    tolsame=1.0,
    tolweak=0.75,
    strip=1 << 17,
    minrows=32,
)
