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
vars(T).update(steps=0, qs=0, qc=2, mom=0, visits=1 << 23, chunks=8, gstop=1)
vars(T).update(drop=1e9, cl=64, cc=256, qs=2, stop=0.05, over=1.5, chunks=4)
vars(T).update(cell=0.75, drop=100)
vars(T).update(plat=0.25, pstep=1)
vars(T).update(plat=0.35)
