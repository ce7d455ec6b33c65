"""Makes the model of the example `Landforms`. Needs the package onnx.

Its weights are set, not learnt: it compares each height with the mean of the square around it.
"""

from pathlib import Path

import onnx.parser

SIDE = 9
WEIGHTS = [(SIDE * SIDE if place == SIDE * SIDE // 2 else 0) - 1 for place in range(SIDE * SIDE)]
METRES = 1.5
MODEL = f"""
<ir_version: 8, opset_import: ["": 17]>
landforms (float[1, 1, H, W] heights) => (uint8[1, 1, h, w] classes)
<float[1, 1, {SIDE}, {SIDE}] weights = {{{", ".join(map(str, WEIGHTS))}}},
 float high = {{{METRES * SIDE * SIDE}}}, float low = {{{-METRES * SIDE * SIDE}}},
 float valley = {{0}}, float slope = {{1}}, float ridge = {{2}}, float unknown = {{255}}>
{{
    rise = Conv(heights, weights)
    is_ridge = Greater(rise, high)
    is_valley = Less(rise, low)
    is_unknown = IsNaN(rise)
    upper = Where(is_ridge, ridge, slope)
    known = Where(is_valley, valley, upper)
    all = Where(is_unknown, unknown, known)
    classes = Cast<to = 2>(all)
}}
"""

if __name__ == "__main__":
    onnx.save(
        onnx.parser.parse_model(MODEL), Path(__file__).parent / "src/main/resources/io/sedonaj/examples/landforms.onnx"
    )
