import pytest

from softsensor.config.loading import validate
from softsensor.errors import UserError

PLC = {"url": "opc.tcp://plc1"}
NODE = "ns=2;s=T1"


def sensor(server=None, **tables):
    return {"inputs": {"T1": {"node": NODE} | ({"server": server} if server else {})}} | tables


def test_a_config_may_have_only_named_servers():
    config = validate({"servers": {"skid": PLC}, "sensors": {"L": sensor("skid")}}, "it", live=True)
    assert (list(config.all_servers), config.sensors["L"].server_names) == (["skid"], {"skid"})


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (sensor("skidd"), r"inputs.T1.server: there is no table \[servers.skidd\]; add it, or use one of skid"),
        (sensor(), r"inputs.T1.server: no server is given; add an \[opcua\] table, or use one of skid"),
        (sensor("skid", write_back={"value": NODE, "server": "dcs"}), "write_back.server: there is no table"),
        (sensor("skid", assay_nodes={"value_node": NODE, "time_node": NODE}), "assay_nodes.server: no server"),
    ],
)
def test_a_server_that_is_not_there_is_named(table, words):
    with pytest.raises(UserError, match=words):
        validate({"servers": {"skid": PLC}, "sensors": {"L": table}}, "it", live=True)


def test_two_sensors_share_no_output_node_of_one_server():
    def config(second_url):
        first = sensor(write_back={"value": "ns=2;s=A", "heartbeat": "ns=2;s=Beat"})
        second = sensor(write_back={"value": "ns=2;s=B", "status": "ns=2;s=Beat", "server": "other"})
        return {"opcua": PLC, "servers": {"other": {"url": second_url}}, "sensors": {"A": first, "B": second}}

    validate(config("opc.tcp://plc2"), "it", live=True)
    with pytest.raises(UserError, match="two sensors, A and B, write to one node, ns=2;s=Beat"):
        validate(config(["opc.tcp://plc2", "opc.tcp://plc1:4840"]), "it", live=True)
