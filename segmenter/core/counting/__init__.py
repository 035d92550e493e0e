"""Finding the objects that lie on a plain ground.

`ground` turns a picture into heights above its ground, `objects` outlines and splits what stands
out, and `scale` runs both on a copy whose objects have a handy size. `stage` tells when they lie
in a dish or on a sheet.
"""
