// ECharts, with the page's look. A tooltip is always made of elements, never of markup.

import type { EChartsCoreOption } from "echarts/core";
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { printable, real } from "../data/format";
import { useLoad } from "../state/load";
import { adjust, usePlace } from "../state/location";
import { type Theme, useTheme } from "../state/screen";
import { boxDrag, movingDrag } from "./chart_drags";
import { DrawnChart } from "./drawn_chart";
import { type Point, useGestures } from "./gestures";
import { textOfZoom, type Zoom, zoomIn } from "./zoom";
import { ZoomButtons } from "./zoom_buttons";

export interface Axis {
  name: string;
  format?: (value: number) => string;
  /** Options of an ECharts axis. */
  more?: object;
}

export interface Plot {
  x: Axis;
  y: Axis;
  series: object[];
  /** The tooltip's lines for the datum at that index, the first in bold. */
  describe: (index: number, seriesIndex: number) => string[];
  /** The tooltip is for single points, and not for a place on the x axis. */
  isByPoint?: boolean;
  hasLegend?: boolean;
  more?: EChartsCoreOption;
}

/** Ticks at powers of two, where bytes are round. */
export function bytesAxis(largest: number): object {
  const interval = 2 ** Math.ceil(Math.log2(Math.max(largest, 5) / 5));
  return { interval, min: 0, max: Math.ceil((largest * 1.02 + 1) / interval) * interval };
}

export function marker(theme: Theme, x: number, label: string): object {
  return {
    silent: true,
    symbol: "none",
    lineStyle: { color: theme.bad, type: "dashed" },
    label: { formatter: () => label, color: theme.bad },
    data: [{ xAxis: x }],
  };
}

function tooltipOf(lines: string[]): HTMLElement {
  const box = document.createElement("div");
  box.className = "tip";
  for (const line of lines.filter(Boolean))
    box.appendChild(document.createElement("div")).textContent = printable(line);
  return box;
}

function axisOption({ name, format = real, more }: Axis, theme: Theme, isUpright: boolean): object {
  return {
    type: "value",
    name,
    nameLocation: "middle",
    nameGap: isUpright ? 58 : 26,
    nameTextStyle: { color: theme.muted },
    axisLine: { onZero: false, lineStyle: { color: theme.line } },
    axisTick: { show: false },
    axisLabel: { color: theme.muted, hideOverlap: true, textMargin: [0, 6], formatter: format },
    splitLine: { show: isUpright, lineStyle: { color: theme.line } },
    ...more,
  };
}

function optionOf(plot: Plot, theme: Theme): EChartsCoreOption {
  type Hit = { dataIndex: number; seriesIndex: number };
  const formatter = (hits: Hit | Hit[]): HTMLElement => {
    const [hit] = [hits].flat();
    return tooltipOf(hit ? plot.describe(hit.dataIndex, hit.seriesIndex) : []);
  };
  return {
    animation: false,
    color: theme.series,
    textStyle: { fontFamily: theme.font },
    grid: { left: 76, right: 44, top: plot.hasLegend ? 46 : 26, bottom: 44 },
    legend: {
      show: plot.hasLegend === true,
      type: "scroll",
      top: 0,
      left: 0,
      padding: [5, 104, 5, 5], // The zoom's buttons are to its right.
      pageIconColor: theme.text,
      pageIconInactiveColor: theme.line,
      pageIconSize: 10,
      pageTextStyle: { color: theme.muted },
      icon: "roundRect",
      itemWidth: 12,
      itemHeight: 8,
      textStyle: { color: theme.text, lineHeight: 16 },
    },
    tooltip: {
      trigger: plot.isByPoint ? "item" : "axis",
      confine: true,
      formatter,
      backgroundColor: theme.surface,
      borderColor: theme.line,
    },
    xAxis: axisOption(plot.x, theme, false),
    yAxis: axisOption(plot.y, theme, true),
    series: plot.series,
    ...plot.more,
  };
}

export function Panel({
  title,
  tools,
  isWide = false,
  children,
}: {
  title: string;
  tools?: ComponentChildren;
  /** It has a row to itself. */
  isWide?: boolean;
  children: ComponentChildren;
}): VNode {
  return (
    <figure class={isWide ? "card wide" : "card"} aria-label={title}>
      <figcaption class="row">
        <h3 class="grow">{title}</h3>
        {tools}
      </figcaption>
      {children}
    </figure>
  );
}

interface Props {
  /** It is drawn again when this is another object. */
  data: unknown;
  plot: (theme: Theme) => Plot;
  /** Gets the place on the x axis. */
  onClick?: (x: number) => void;
  /** Gets the datum that is clicked. */
  onPick?: (index: number, seriesIndex: number) => void;
}

const ZOOM_HINT =
  "Drag over the plot to zoom, or turn the wheel with Ctrl. Drag with Shift to move.";

export function Chart(props: Props): VNode {
  const element = useRef<HTMLDivElement>(null);
  const box = useRef<HTMLDivElement>(null);
  const latest = useRef(props);
  latest.current = props;
  const theme = useTheme();
  const init = useLoad("echarts", () => import("./echarts")).value?.init;
  const [drawn, setDrawn] = useState<DrawnChart>();
  const zoomText = usePlace()[drawn?.key ?? ""];

  useEffect(() => {
    const node = element.current;
    if (!node || !init) return;
    const chart = init(node);
    const plot = latest.current.plot(theme);
    chart.setOption(optionOf(plot, theme));
    setDrawn(new DrawnChart(chart, plot));
    chart.getZr().on("click", ({ offsetX, offsetY }) => {
      if (chart.containPixel("grid", [offsetX, offsetY]))
        latest.current.onClick?.(Number(chart.convertFromPixel({ xAxisIndex: 0 }, offsetX)));
    });
    chart.on("click", ({ dataIndex, seriesIndex = 0 }) =>
      latest.current.onPick?.(dataIndex, seriesIndex),
    );
    const observer = new ResizeObserver(() => chart.resize());
    observer.observe(node);
    return () => {
      observer.disconnect();
      chart.dispose();
    };
  }, [props.data, theme, init]);

  useLayoutEffect(() => drawn?.show(zoomIn(zoomText)), [drawn, zoomText]);

  const keep = (zoom: Zoom): void => drawn && adjust({ [drawn.key]: textOfZoom(zoom) });
  const zoomBy = (factor: number, at?: Point): void => drawn && keep(drawn.zoomedBy(factor, at));
  useGestures(element, {
    onZoom: (at, factor) => zoomBy(factor, at),
    onDrag: (from, hasShift) => {
      if (!drawn || !box.current) return undefined;
      return hasShift ? movingDrag(drawn, from, keep) : boxDrag(drawn, from, box.current, keep);
    },
  });

  return (
    <div class="zoomable">
      <div class={props.onClick ? "chart clickable" : "chart"} ref={element} />
      <div class="zoom-box" ref={box} hidden />
      <ZoomButtons
        isZoomed={zoomText !== undefined}
        hint={ZOOM_HINT}
        onZoom={zoomBy}
        onReset={() => keep({})}
      />
    </div>
  );
}
