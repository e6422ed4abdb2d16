"""What can be had of Grafana without its server: its dashboard schema, and its way of filling in variables.

`python -m tests.support.grafana` installs the schema.
"""

import json
import re
import subprocess
from pathlib import Path

from tests.support.servers import HOME

FOLDER = Path(__file__).parents[2] / "deploy" / "grafana"
_PACKAGES = ("@grafana/schema@13.2.3", "typescript@5.9.3")
_NODE = HOME / "grafana"
_PANEL_TYPES = {"stat": "Stat", "state-timeline": "StateTimeline", "table": "Table", "timeseries": "TimeSeries"}
_TYPES = """
import type * as schema from "@grafana/schema";
// JSON spells an enum by its values.
type Json<T> = T extends string ? `${T}` : T extends number ? number
  : T extends object ? { [K in keyof T]: Json<T[K]> } : T;
// An annotation's target belongs to its data source.
type Annotation = Omit<schema.AnnotationQuery, "target"> & { target: object };
type Dashboard = Json<Omit<schema.Dashboard, "annotations"> & { annotations?: { list: Annotation[] } }>;
"""


def install():
    done = _NODE / "installed.txt"
    if not done.exists() or done.read_text() != str(_PACKAGES):
        _NODE.mkdir(parents=True, exist_ok=True)
        options = "--no-audit", "--no-fund", "--no-package-lock", "--ignore-scripts"
        subprocess.run(["npm", "install", "--prefix", _NODE, *options, *_PACKAGES], check=True)
        done.write_text(str(_PACKAGES))


def dashboard(name):
    return json.loads((FOLDER / "dashboards" / f"{name}.json").read_text(encoding="utf-8"))


def schema_errors(dashboards, folder):
    """What the TypeScript compiler says of them. Grafana fills in the panel options that are left out."""
    install()
    lines = [_TYPES]
    for name in _PANEL_TYPES.values():
        module = f"@grafana/schema/dist/esm/raw/composable/{name.lower()}/panelcfg/x/{name}PanelCfg_types.gen"
        lines.append(f'import type * as {name} from "{module}";')
    for board in dashboards:
        lines.append(f"({json.dumps(board)}) satisfies Dashboard;")
        for panel in board["panels"]:
            name, fields = _PANEL_TYPES[panel["type"]], panel["fieldConfig"]
            lines.append(f"({json.dumps(panel.get('options', {}))}) satisfies Json<Partial<{name}.Options>>;")
            settings = [fields["defaults"]]
            settings += [_nested(one["id"], one["value"]) for rule in fields["overrides"] for one in rule["properties"]]
            for setting in settings:
                lines.append(f"({json.dumps(setting)}) satisfies Json<schema.FieldConfig>;")
                if "custom" in setting:
                    lines.append(f"({json.dumps(setting['custom'])}) satisfies Json<Partial<{name}.FieldConfig>>;")
    (folder / "node_modules").symlink_to(_NODE / "node_modules")
    (folder / "check.ts").write_text("\n".join(lines))
    options = "--noEmit", "--strict", "--skipLibCheck", "--lib", "es2020", "--module", "preserve"
    done = subprocess.run([_NODE / "node_modules/.bin/tsc", *options, "check.ts"], cwd=folder, capture_output=True)
    assert done.stdout or not done.returncode, done.stderr
    return done.stdout.decode()


def _nested(path, value):
    for key in reversed(path.split(".")):
        value = {key: value}
    return value


def fill(query, variables):
    def value(match):
        text = variables[match["bare"] or match["name"]]
        return re.sub(r"[\\^$*+?.()|[\]{}/]", r"\\\g<0>", text) if match["format"] == "regex" else text

    return re.sub(r"\$(?P<bare>\w+)|\$\{(?P<name>\w+)(:(?P<format>\w+))?\}", value, query)


if __name__ == "__main__":
    install()
