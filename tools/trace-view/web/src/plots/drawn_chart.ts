// A chart once it is drawn: where its axes are on the screen, and what they show.

import type { EChartsType } from "echarts/core";
import { real, tickFormat } from "../data/format";
import type { Axis, Plot } from "./chart";
import { fingerprint } from "./fingerprint";
import type { Point } from "./gestures";
import { AXES, type AxisName, type Extent, type Scale, stretchOf, type Zoom } from "./zoom";

interface AxisOptions {
  type?: Scale["type"];
  data?: unknown[];
  min?: unknown;
  max?: unknown;
  interval?: number;
}

const optionsOf = (axis: Axis): AxisOptions => axis.more ?? {};

export class DrawnChart {
  /** Of its zoom in the URL. It goes by the data, so a zoom never applies to other data. */
  readonly key: string;
  private readonly scales: Record<AxisName, Scale>;
  private zoom: Zoom = {};

  constructor(
    private readonly chart: EChartsType,
    readonly plot: Plot,
  ) {
    const data = plot.series.map((series) => (series as { data?: unknown }).data);
    this.key = `plot-${fingerprint(JSON.stringify([plot.x.name, plot.y.name, data], ["value"]))}`;
    const scaleOf = (axis: AxisName): Scale => {
      const { type = "value", data: categories = [] } = optionsOf(plot[axis]);
      return { type, whole: type === "category" ? [0, categories.length] : this.measure(axis) };
    };
    this.scales = { x: scaleOf("x"), y: scaleOf("y") };
  }

  holds({ x, y }: Point): boolean {
    return this.chart.containPixel("grid", [x, y]);
  }

  /** The pixels at which an axis starts and ends. ECharts moves them to make room for labels. */
  pixelsOf(axis: AxisName): Extent {
    const middle = { x: this.chart.getWidth() / 2, y: this.chart.getHeight() / 2 };
    const edgeTowards = (outside: number): number => {
      let inside = middle[axis];
      while (Math.abs(outside - inside) > 1e-6) {
        const between = (inside + outside) / 2;
        if (this.holds({ ...middle, [axis]: between })) inside = between;
        else outside = between;
      }
      return inside;
    };
    const [near, far] = [edgeTowards(0), edgeTowards(2 * middle[axis])];
    return axis === "x" ? [near, far] : [far, near];
  }

  /** 0 at the start of the axis, and 1 at its end. */
  shareAt(axis: AxisName, point: Point): number {
    const [start, end] = this.pixelsOf(axis);
    return Math.max(0, Math.min(1, (point[axis] - start) / (end - start)));
  }

  /** Gives the zoom that shows these shares of what is in sight now. */
  zoomer(): (shares: Zoom) => Zoom {
    const zoom = this.zoom;
    const seen = { x: this.seen("x"), y: this.seen("y") };
    const along = (axis: AxisName, shares?: Extent): Extent | undefined =>
      shares ? stretchOf(this.scales[axis], seen[axis], ...shares) : zoom[axis];
    return ({ x, y }) => ({ x: along("x", x), y: along("y", y) });
  }

  /** Curves and bars keep their height, unless that is zoomed already. */
  zoomedBy(factor: number, at?: Point): Zoom {
    const around = (axis: AxisName): Extent => {
      const share = at ? this.shareAt(axis, at) : 0.5;
      return [share - share / factor, share + (1 - share) / factor];
    };
    const isUprightToo = this.plot.isByPoint === true || this.zoom.y;
    return this.zoomer()({ x: around("x"), y: isUprightToo ? around("y") : undefined });
  }

  show(zoom: Zoom): void {
    if (this.chart.isDisposed()) return;
    this.zoom = zoom;
    const [xAxis, yAxis] = AXES.map((axis) => this.optionOf(axis));
    this.chart.setOption({ xAxis, yAxis });
  }

  private measure(axis: AxisName): Extent {
    const valueAt = (pixel: number): number =>
      Number(this.chart.convertFromPixel({ [`${axis}AxisIndex`]: 0 }, pixel));
    const [start, end] = this.pixelsOf(axis);
    return [valueAt(start), valueAt(end)];
  }

  /** It is measured anew, since hiding a series by the legend changes it. */
  private seen(axis: AxisName): Extent {
    const { type, whole } = this.scales[axis];
    return this.zoom[axis] ?? (type === "category" ? whole : this.measure(axis));
  }

  private optionOf(axis: AxisName): object {
    const { type, whole } = this.scales[axis];
    const { min = null, max = null, interval = null } = optionsOf(this.plot[axis]);
    const stretch = this.zoom[axis];
    const [low, high] = stretch ?? whole;
    if (type === "category") return { min: low, max: high - 1 };

    // The ends of a zoom are not round. But within one power of ten, a log scale has no other ticks.
    const namesEnds = !stretch ? null : type === "log" && high / low < 100;
    const format = this.plot[axis].format ?? real;
    return {
      ...(stretch ? { min: low, max: high, interval: null } : { min, max, interval }),
      axisLabel: {
        showMinLabel: namesEnds,
        showMaxLabel: namesEnds,
        formatter: type === "log" && high / low > 2 ? format : tickFormat(format, low, high),
      },
    };
  }
}
