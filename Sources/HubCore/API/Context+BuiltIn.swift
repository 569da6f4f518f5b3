// What the built-in plugins have besides the public API.
extension Context {
    /// Publishes at QoS 1. A broker that does not confirm it soon counts as gone.
    package func publishConfirmed(_ topic: String, _ payload: String, then: ((_ wasAccepted: Bool) -> Void)? = nil) {
        var message = Message(topic, payload.utf8, origin: .local(by: owner))
        message.isConfirmed = true
        message.onConfirmation = then
        hub.publish(message)
    }

    /// Publishes the message that starts a pulse, at QoS 0 so that no broker keeps it for a device that is away.
    package func publishPulse(_ topic: String, _ payload: String, backstop: Backstop?) {
        var message = Message(topic, payload.utf8, origin: .local(by: owner))
        message.backstop = backstop
        hub.publish(message)
    }

    /// Commits when this event is handled, without gathering the input that waits behind it.
    package func commitAtOnce() { hub.commitAtOnce() }

    /// Subscribes to a device's reports. One that is too large or makes `handler` throw goes to `ifUnreadable` too.
    package func subscribe(
        _ filter: String, _ handler: @escaping (Message) throws -> Void, ifUnreadable: @escaping (Message) -> Void
    ) {
        hub.subscribe(filter, handler, ifUnreadable: ifUnreadable)
    }

    package func publishLocally(_ topic: String, value: Any) {
        var message = Message(Topics.local + topic, [], origin: .local(by: owner))
        message.value = value
        hub.publish(message)
    }

    /// Takes the messages on `topic`, or else on `PREFIX-pin/NAME`, and answers them on the entity's `reply`.
    /// No other subscriber hears them.
    package func onPinMessage(for entity: Entity, on topic: String? = nil, _ handler: @escaping (Message) -> Reply) {
        let topic = topic ?? hub.topics.pin(entity.id.name)
        hub.keepSecret(topic)
        config.prioritize(topic: topic)
        hub.subscribeToCommands(topic, answeringAs: { [id = entity.id] _ in id }, handler)
    }

    /// Calls `handler` once every plugin is made, and still under `hubd check`.
    package func onceAllDeclared(_ handler: @escaping () -> Void) { hub.hooks.declared.append(handler) }

    package var entities: [Entity] { hub.entities.all }

    package func entity(_ id: EntityID) -> Entity? { hub.entities[id] }

    package var topics: Topics { hub.topics }

    /// Whether only the hub's own rules may publish on the topic: it is the hub's, a device's or a phone's.
    package func isReserved(topic: String) -> Bool {
        hub.topics.isUnderPrefix(topic) || hub.root.isClaimed(topic: topic)
    }

    /// Whether the topic carries commands or PINs.
    package func isSecret(topic: String) -> Bool { hub.topics.isCommand(topic) || hub.bus.secretTopics.contains(topic) }

    /// The number of the event in hand.
    package var turn: Int { hub.turns }

    package var cause: Cause {
        get { hub.bus.cause }
        set { hub.bus.cause = newValue }
    }

    /// Runs `action` after the messages that are already waiting.
    package func later(about subject: String, _ action: @escaping () -> Void) {
        hub.bus.enqueue(about: subject, action)
    }

    /// Publishes for someone else, and keeps no copy.
    package func relay(_ topic: String, _ payload: String, retain: Bool, confirmed: Bool = false, from origin: Origin) {
        var message = Message(topic, payload.utf8, retained: retain, origin: origin)
        message.isConfirmed = confirmed
        hub.publishOnce(message)
    }

    /// What automations can call besides the commands of entities, by names such as `notify.phone`.
    package var actions: [String: OfferedAction] {
        get { hub.actions }
        set { hub.actions = newValue }
    }

    /// Where clients find the broker, as far as the hub can tell.
    package var broker: (address: NetworkAddress, isPrivate: Bool) {
        var address = hub.settings.mqtt.login.address.asSeenByClients
        address.usesTLS = hub.settings.privateBroker?.usesTLS ?? address.usesTLS
        return (address, hub.settings.privateBroker != nil)
    }

    /// Lines of YAML for the `mqtt` key of a client's own file.
    package var brokerAsSeenByClients: [String] {
        [
            "url: \(broker.address.usesTLS ? "mqtts" : "mqtt")://\(broker.address)   # as the client reaches it",
            "prefix: \(JSON.string(hub.topics.prefix).text)",
            "# username, password and ca_file, if the broker needs them",
        ]
    }

    /// Logs a sentence once a minute at most.
    package func complain(_ sentence: String) { hub.log.complain(sentence) }

    /// Calls `handler` after the wall clock was set, so that stored and published dates can follow.
    package func onClockStep(_ handler: @escaping () -> Void) { hub.hooks.clockStep.append(handler) }

    /// Says what is wrong with the plugin, for `hubd status` and the health entities, or with nil that nothing is.
    package func setProblem(_ problem: String?) { hub.vitals.problems[owner] = problem.map { "\(owner): \($0)" } }

    /// Unpredictable in a live hub, and the same on each run in virtual time.
    package func randomBytes(_ count: Int) -> [UInt8] { hub.surroundings.randomBytes(count) }

    /// One object for all instances of a plugin, made on first use, with stored values under `name`.
    package func shared<Part: AnyObject>(_ name: String, _ make: (Context) -> Part) -> Part {
        let part = hub.sharedParts[name] as? Part ?? make(Context(hub: hub, config: hub.root, owner: name))
        hub.sharedParts[name] = part
        return part
    }

    package func table<Row>(_ name: String) -> StoredTable<Row> {
        StoredTable(prefix: "\(owner).\(name).", store: hub.store)
    }

    /// The key under which secrets are sealed, from its file. Without `creating` a missing file is an error.
    package func secretKey(creating: Bool) throws(Failure) -> [UInt8] { try hub.surroundings.secretKey(creating) }

    /// Records an event that belongs to no entity of the caller's.
    package func record(
        _ type: String, _ reason: String, about entity: EntityID? = nil, by actor: String?,
        details: [String: JSON] = [:]
    ) {
        hub.record(type, reason, entity: entity, by: actor, details: details)
    }

    /// Answers a command of the command line. With `named` it is one of several, chosen by the first operand.
    package func onControl(
        _ command: String, named name: String? = nil, _ handler: @escaping (Arguments) throws -> Reply
    ) {
        hub.controls.add(command, name: name, handler)
    }

    /// The machine has only just booted, and its clock may be about to be set.
    package var awaitsTimeServer: Bool { hub.boot.awaitsTimeServer }

    /// Call it where the time of day decides something. If the clock may be wrong, what follows opens no door.
    package func relyOnClock() { if hub.boot.isClockUnset { hub.bus.cause.isDoubtful = true } }

    package var isClockUnset: Bool { hub.boot.isClockUnset }

    /// The machine has been off since the hub last ran, and the house's gateways perhaps with it.
    package var hasRebooted: Bool { hub.boot.isNew }

    package var occasion: Occasion { hub.occasion }

    package var vitals: Vitals { hub.currentVitals }

    /// Puts a reload off, for a minute at most, while `test` is true.
    package func putOffReload(while test: @escaping () -> Bool) { hub.hooks.isBusy.append(test) }

    /// For `hubd release`, after a crash: it switches an output off, or returns the message that does.
    package func onRelease(_ release: @escaping () throws -> (topic: String, payload: String)?) {
        hub.hooks.release.append(release)
    }

    /// Carries out a command of the command line.
    package func control(_ arguments: Arguments) -> Reply { hub.controls.answer(arguments) }

    /// Nil in virtual time and under `hubd check`, where no device may be touched.
    package var io: HostIO? { hub.surroundings.loop.map { HostIO(hub: hub, loop: $0) } }

    /// Adds a line to `hubd doctor`. It must switch nothing. Unless it `needsBroker` it runs outside the hub, and may block.
    package func addCheck(_ subject: String, needsBroker: Bool, _ run: @escaping () throws -> String) {
        hub.checks.append(Check(subject: subject, needsBroker: needsBroker, run: run))
    }

    /// Adds a row to a table of `hubd status`.
    package func addStatus(to section: String, _ row: @escaping () -> KeyValuePairs<String, JSON>) {
        hub.controls.statusRows.append((section, row))
    }
}

package struct OfferedAction {
    /// What its `data` may hold.
    package let keys: [String]
    package let perform: (_ data: JSON) -> Reply

    package init(keys: [String], perform: @escaping (JSON) -> Reply) {
        self.keys = keys
        self.perform = perform
    }
}
