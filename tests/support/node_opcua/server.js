// Takes one JSON command on each line of stdin and answers each on stdout. Ends when stdin closes.
const readline = require("node:readline");
const ua = require("node-opcua");
const { EUInformation, HistoryData } = require("node-opcua-types");

const tags = new Map();
const writes = [];
const faults = { delays: {}, inTurn: null, blindSessions: new Set(), blindTo: null, cutsBrowse: false, likeOpen62541: false };
const queues = new Map();
let server, space, plant, namespace, options;

function variant(type, value) {
  if (value === null) return { dataType: ua.DataType.Null };
  const dataType = ua.DataType[type];
  if (Array.isArray(value)) return { dataType, arrayType: ua.VariantArrayType.Array, value };
  if (type === "DateTime") return { dataType, value: new Date(value * 1000) };
  if (type.endsWith("Int64")) return { dataType, arrayType: ua.VariantArrayType.Scalar, value };
  return { dataType, value: type === "Double" ? Number(value) : value };
}

// A status is a name, or a name and its info bits, such as "Good|LimitHigh".
function statusCode(status) {
  const [name, ...bits] = status.split("|");
  return bits.length ? ua.StatusCode.makeStatusCode(ua.StatusCodes[name], ["InfoTypeDataValue", ...bits].join(" | ")) : ua.StatusCodes[name];
}

function dataValue(type, value, status, at) {
  const sourceTimestamp = at === null ? new Date() : new Date(at * 1000);
  return new ua.DataValue({ value: variant(type, value), statusCode: statusCode(status), sourceTimestamp });
}

function write(name, tag, data) {
  if (tag.refusal) return ua.StatusCodes[tag.refusal];
  const { dataType, value } = data.value;
  const number = ua.DataType[dataType].endsWith("Int64") ? value[0] * 2 ** 32 + value[1] : value;
  writes.push([name, number, ua.DataType[dataType]]);
  tag.data = dataValue(tag.type, number, "Good", null);
  return ua.StatusCodes.Good;
}

// A type that is declared as "own UInt16" is a vendor's subtype of that.
function declaredType(tag) {
  const [own, parent] = tag.declared.split(" ");
  if (own !== "own") return tag.declared || tag.type;
  const browseName = `Own${parent}`;
  return namespace.findDataType(browseName) || namespace.createDataType({ browseName, isAbstract: false, subtypeOf: parent });
}

function delayOf(request) {
  if (request instanceof ua.HistoryReadRequest) return faults.delays.history || 0;
  if (!(request instanceof ua.ReadRequest)) return 0;
  const values = request.nodesToRead.filter((item) => item.attributeId === ua.AttributeIds.Value);
  return Math.max(0, ...values.map((item) => faults.delays[item.nodeId.value] || 0));
}

function hideFromOldSessions(request) {
  if (!(request instanceof ua.ReadRequest) || !faults.blindSessions.has(request.requestHeader.authenticationToken.toString())) return;
  for (const item of request.nodesToRead) if (item.nodeId.value === faults.blindTo) item.nodeId = ua.coerceNodeId("ns=1;s=nothing");
}

function spoil(response, request) {
  if (faults.likeOpen62541 && request instanceof ua.CreateSessionRequest && !request.clientCertificate) response.serverCertificate = null;
  if (!faults.cutsBrowse || !(request instanceof ua.BrowseRequest)) return;
  for (const result of response.results.filter((result) => result.references.length > 100)) {
    result.references.length = 100;
    result.continuationPoint = Buffer.from("forgotten");
  }
}

// Puts the faults between the network and the server.
function interpose() {
  const handle = server.on_request.bind(server);
  server.on_request = (message, channel) => {
    const send = (channel.sendUnspoilt ??= channel.send_response.bind(channel));
    channel.send_response = (type, response, asked, done) => (spoil(response, asked.request), send(type, response, asked, done));
    hideFromOldSessions(message.request);
    const seconds = delayOf(message.request);
    if (!seconds && !faults.inTurn) return handle(message, channel);
    const queue = { session: channel, server }[faults.inTurn];
    const turn = (queues.get(queue) || Promise.resolve())
      .then(() => seconds && channel.isOpened && new Promise((resume) => setTimeout(resume, seconds * 1000)))
      .then(() => channel.isOpened && handle(message, channel));
    if (queue) queues.set(queue, turn);
  };
}

function createNode(name, tag) {
  const access = tag.writable ? "CurrentRead | CurrentWrite" : "CurrentRead";
  const node = namespace.addVariable({
    componentOf: plant,
    browseName: name,
    nodeId: `s=${name}`,
    dataType: declaredType(tag),
    valueRank: Array.isArray(tag.value) ? 1 : -1,
    accessLevel: access,
    userAccessLevel: access,
    minimumSamplingInterval: 100,
    value: { timestamped_get: () => tag.data, timestamped_set: async (data) => write(name, tag, data) },
  });
  if (tag.unit) {
    const value = { dataType: "ExtensionObject", value: new EUInformation({ displayName: tag.unit }) };
    namespace.addVariable({ propertyOf: node, browseName: "EngineeringUnits", dataType: "EUInformation", value });
  }
  // Like Kepware and Siemens servers, refuse a write that carries a time.
  const writeAttribute = node.writeAttribute.bind(node);
  node.writeAttribute = (context, request, done) =>
    request.value.sourceTimestamp || request.value.serverTimestamp
      ? done(null, ua.StatusCodes.BadWriteNotSupported)
      : writeAttribute(context, request, done);
  tag.node = node;
}

function addPlant(uri) {
  namespace = space.registerNamespace(uri);
  plant = namespace.addObject({ organizedBy: space.rootFolder.objects, browseName: "Plant", nodeId: "i=1" });
}

const commands = {
  async start(given) {
    options = given;
    const trust = (folder, automaticallyAcceptUnknownCertificate) =>
      new ua.OPCUACertificateManager({ rootFolder: `${options.folder}/${folder}`, automaticallyAcceptUnknownCertificate });
    server = new ua.OPCUAServer({
      host: "127.0.0.1",
      hostname: "127.0.0.1",
      port: options.port,
      resourcePath: options.path,
      serverInfo: { applicationUri: options.application_uri },
      certificateFile: `${options.folder}/certificate.pem`,
      privateKeyFile: `${options.folder}/pki/own/private/private_key.pem`,
      serverCertificateManager: trust("pki", options.accept_clients),
      userCertificateManager: trust("users", false),
      securityModes: options.modes.map((mode) => ua.MessageSecurityMode[mode]),
      securityPolicies: options.policies.map((policy) => ua.SecurityPolicy[policy]),
      allowAnonymous: Object.keys(options.users).length === 0,
      userManager: { isValidUser: (user, password) => options.users[user] === password },
      defaultSecureTokenLifetime: options.channel_lifetime * 1000,
      serverCapabilities: { maxSessions: options.max_sessions, operationLimits: { maxNodesPerRead: options.read_limit } },
    });
    await server.initialize();
    interpose();
    // Like most historians, refuse to give server timestamps.
    const historyRead = server.engine.historyRead.bind(server.engine);
    server.engine.historyRead = (context, request) =>
      request.timestampsToReturn === ua.TimestampsToReturn.Source
        ? historyRead(context, request)
        : Promise.resolve([new ua.HistoryReadResult({ statusCode: ua.StatusCodes.BadTimestampNotSupported })]);
    space = server.engine.addressSpace;
    for (let i = 0; i < options.namespaces_before; i++) space.registerNamespace(`urn:test:other${i}`);
    addPlant(options.namespace);
    commands.add(options.tags);
    await server.start();
  },
  add(specs) {
    for (const [name, spec] of Object.entries(specs)) {
      tags.set(name, { ...spec, data: dataValue(spec.type, spec.value, spec.status, spec.source_time) });
      createNode(name, tags.get(name));
    }
  },
  set(values, status, at) {
    for (const [name, value] of Object.entries(values)) tags.get(name).data = dataValue(tags.get(name).type, value, status, at);
  },
  remove(name) {
    space.deleteNode(tags.get(name).node);
    tags.delete(name);
  },
  refuse(name, status) {
    tags.get(name).refusal = status;
  },
  // The old index goes to another namespace whose nodes have the same names, as a PLC download can do.
  shift(decoy) {
    const old = namespace;
    old.namespaceUri = `urn:test:other${old.index}-was-plant`;
    space.registerNamespace(`urn:test:spare${old.index}`);
    addPlant(options.namespace);
    for (const [name, tag] of tags) {
      tags.set(name, { ...tag });
      createNode(name, tags.get(name));
      if (tag.type === "Double") tag.data = dataValue("Double", decoy, "Good", null);
    }
  },
  async history(name, points) {
    const { node, type } = tags.get(name);
    if (!node.varHistorian) {
      space.installHistoricalDataNode(node, { maxOnlineValues: 1e6 });
      await new Promise(setImmediate);
      node.removeAllListeners("value_changed");
      node.varHistorian = new node.varHistorian.constructor(node, { maxOnlineValues: 1e6 }); // without today's value
    }
    for (const [at, value, status] of points) await node.varHistorian.push(dataValue(type, value, status || "Good", at));
  },
  // Ways in which real historians page badly.
  paging(name, fault) {
    const { node } = tags.get(name);
    const read = (node.readWell ??= node._historyReadRaw.bind(node));
    let first;
    let empty = 0;
    node._historyReadRaw = (context, details, range, encoding, paging, done) => {
      if (fault === "endless" || (fault === "empty" && empty++ < 20)) {
        return done(null, new ua.HistoryReadResult({ continuationPoint: Buffer.from("empty"), historyData: new HistoryData({}) }));
      }
      if (paging.continuationPoint?.toString() === "empty") paging = {};
      if (first && (fault === "stuck" || (fault === "repeats" && paging.continuationPoint))) return done(null, first);
      read(context, details, range, encoding, paging, (error, result) => {
        if (fault === "truncates") result.continuationPoint = null;
        if (fault === "undated") {
          result.historyData.dataValues = result.historyData.dataValues.map(({ value }) => new ua.DataValue({ value, sourceTimestamp: ua.getMinOPCUADate() }));
        }
        done(error, (first = result));
      });
    };
  },
  clock(offset) {
    const node = space.findNode("i=2258");
    node.readValueAsync = undefined;
    node.readValue = () => dataValue("DateTime", Date.now() / 1000 + offset, "Good", null);
  },
  serviceLevel(level) {
    const node = space.findNode("i=2267");
    node.readValueAsync = undefined;
    node.readValue = () => dataValue("Byte", level, "Good", null);
  },
  faults: (changes) => void Object.assign(faults, changes),
  blind(name) {
    faults.blindTo = name;
    faults.blindSessions = new Set(Object.values(server.engine._sessions).map((session) => session.authenticationToken.toString()));
  },
  hideReadLimit() {
    space.findNode("i=11705").readValue = () => dataValue("UInt32", 0, "Good", null);
  },
  state: (name) => server.engine.setServerState(ua.ServerState[name]),
  writes: () => writes.splice(0),
  sessions: () => [server.currentSessionCount, server.engine.cumulatedSessionCount],
};

(async () => {
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const [name, ...parameters] = JSON.parse(line);
    const answer = await (async () => commands[name](...parameters))().then(
      (result) => ({ result: result ?? null }),
      (error) => ({ error: error.stack }),
    );
    process.stdout.write(`\nANSWER ${JSON.stringify(answer)}\n`);
  }
  process.exit(0);
})();
