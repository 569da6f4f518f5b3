import HubCore
import Services
import Templates

// Triggers on messages and events. Those on states and on time have files of their own.
extension Reader {
    typealias Arming = (Watch) -> Void

    private static let triggerKinds = Form.plainKinds(of: Form.triggers)

    /// Prefixes of the events of Home Assistant's best-known integrations. The hub never fires such an event.
    private static let foreignEvents = [
        "zha_event", "deconz_event", "hue_event", "zwave", "ios.", "mobile_app_", "telegram_", "lutron_", "xiaomi_",
        "html5_notification",
    ]

    func triggers(_ config: Config, _ key: String) -> [Trigger] {
        func flattened(_ config: Config, _ key: String) -> [Config] {
            config.sections(key, shorthand: "triggers").flatMap {
                $0.has("triggers") && !$0.isScalar("triggers") ? flattened($0, "triggers") : [$0]
            }
        }
        return flattened(config, key).enumerated().compactMap { index, written in
            let config = withOptionsInline(written)
            let key = config.spelling("trigger", "platform")
            guard let kind = config.optional(key, .text) else {
                config.reject(nil, "it does not say which trigger it is", fix: "Add trigger: state, or another kind")
                return nil
            }
            guard lentTemplates == nil || !LentTriggers.barredKinds.contains(kind) else {
                config.reject(key, "a client cannot listen to \(kind)", fix: "Have an automation fire an event for it")
                return nil
            }
            let id = config.optional("id", .text) ?? "\(index)"
            let trigger = Trigger(kind: kind, id: id, index: index, alias: config.optional("alias", .text))
            _ = config.raw("note")
            trigger.variables = assignments(config, "variables")
            guard let arm = arming(trigger, config) else {
                config.reject(
                    key,
                    kind == "device"
                        ? Self.foreignDevice(config) : "the trigger \(kind.abridged(to: 60)) is not supported",
                    fix: kind == "device"
                        ? Self.deviceAdvice
                        : Self.advice(kind, kind.contains(".") ? engine.meanings.triggers.keys : nil, Self.triggerKinds)
                )
                return nil
            }
            trigger.arm = arm
            return isEnabled(config) ? trigger : nil
        }
    }

    /// Home Assistant also takes the keys of an older trigger under `options`, where the dotted kinds have theirs.
    private func withOptionsInline(_ config: Config) -> Config {
        guard let options = config.node["options"]?.value.entries,
            (config.node["trigger"] ?? config.node["platform"])?.value.text?.includes(".") == false
        else { return config }
        return config.standIn((config.node.entries.filter { $0.key != "options" } + options).map { ($0.key, $0.value) })
    }

    func arming(_ trigger: Trigger, _ config: Config) -> Arming? {
        switch trigger.kind {
        case "state": stateChange(trigger, config)
        case "numeric_state": crossing(trigger, config)
        case "template": turningTrue(trigger, config)
        case "zone": zoneChange(trigger, config)
        case "time": timeOfDay(trigger, config)
        case "time_pattern": timePattern(trigger, config)
        case "sun": sunEvent(trigger, config)
        case "calendar": calendarEvent(trigger, config)
        case "calendar.event_started", "calendar.event_ended": dottedCalendarEvent(trigger, config)
        case "mqtt": message(trigger, config)
        case "signal": signal(trigger, config)
        case "device" where ["mqtt", "tasmota", "shelly"].contains(config.node["domain"]?.value.text):
            deviceTrigger(trigger, config)
        case "device": entityTriggerOfDevice(trigger, config)
        case "persistent_notification": noticeChange(trigger, config)
        case _ where trigger.kind.contains("."): dottedTrigger(trigger, config)
        case "tag": tagScan(trigger, config)
        case "event": event(trigger, config)
        case "webhook": webhook(trigger, config)
        case "homeassistant": lifeEvent(trigger, config)
        default: nil
        }
    }

    private func message(_ trigger: Trigger, _ config: Config) -> Arming {
        config.require("topic", example: "garage/button")
        let filter = settledWords(config, "topic")?.first ?? ""
        if config.has("topic"), !Topics.isFilter(filter) {
            config.fault("topic", "it is no topic", fix: "Write one like garage/button or garage/+/state")
        } else if hub.claims.carriesCommands(topic: filter) {
            config.fault(
                "topic", "it carries PINs or commands, which automations do not hear", fix: "Use the door's events")
        }
        let wanted = settledWords(config, "payload")?.first
        let template = dynamic(config, "value_template")
        _ = (config.optional("qos", .integer(0...2)), config.optional("encoding", .word("utf-8")))
        let channel = engine.messages(on: filter, for: hub)
        return { watch in
            channel.listen(for: watch) { message in
                if let wanted {
                    let text = try template.map {
                        let variables = watch.variables.merging(Value.variables(of: message, as: "value")) {
                            $1
                        }
                        return try $0.text(variables, in: watch.engine.world)
                    }
                    guard text ?? message.text == wanted else { return }
                }
                watch.fire(
                    Firing(trigger: trigger, detail: message.topic) {
                        Value.variables(of: message, as: "payload").merging([
                            "topic": .string(message.topic)
                        ]) { $1 }
                    })
            }
        }
    }

    private func signal(_ trigger: Trigger, _ config: Config) -> Arming {
        let kind = config.value("signal", .word(hub.services.extensions(SignalKind.self).map(\.name)))
        let (subject, wanted) = (config.value("subject", .text, default: "#"), dynamic(config, "signal_data"))
        if !Topics.isFilter(subject) || Template.isOne(subject) {
            config.fault("subject", "it is no filter, or it is a template", fix: "Write one like home/mira or home/+")
        }
        let channel = engine.messages(on: hub.topics.signal(kind, about: subject), for: hub)
        let root = hub.topics.signal(kind, about: "")
        return { watch in
            channel.listen(for: watch) { message in
                let data = Value(try message.json())
                guard try wanted.map({ data.includes(try $0.value(watch.variables, in: watch.engine.world)) }) ?? true
                else { return }
                let subject = String(Substring(message.topic.utf8.dropFirst(root.utf8.count)))
                watch.fire(
                    Firing(trigger: trigger, detail: "\(kind) about \(subject)") {
                        ["signal": .string(kind), "subject": .string(subject), "data": data]
                    })
            }
        }
    }

    private func event(_ trigger: Trigger, _ config: Config) -> Arming {
        config.require("event_type", example: "left_open")
        let types = settledWords(config, "event_type") ?? []
        let wanted = dynamic(config, "event_data")
        if config.raw("context")?.entries.isEmpty == false {
            config.fault(
                "context", "an event cannot be chosen by its user", fix: "Test trigger.event.context in a condition")
        }
        for type in types where type != Journal.buttonEvent && Self.foreignEvents.contains(where: type.hasPrefix) {
            config.note(
                "event_type",
                "the event \(type.abridged(to: 60)) comes from a part of Home Assistant that the hub lacks",
                fix: "Use a device trigger, or an mqtt one")
        }
        if let id = wanted?.members.first(where: { $0.key == "entity_id" })?.value.constant?.string {
            entity(id, config, "event_data")
        }
        guard lentTemplates == nil || engine.eventTypeCount + types.count <= LentTriggers.most.eventTypes else {
            config.fault(
                "event_type", "triggers have listened for too many types", fix: "Subscribe to the events instead")
            return { _ in }
        }
        guard lentTemplates == nil || !types.contains("call_service") else {
            config.fault("event_type", "a call may hold a code", fix: "Subscribe to the events instead")
            return { _ in }
        }
        eventTypeCount += types.count
        let channels = types.map { ($0, engine.events(of: $0)) }
        return { watch in
            for (type, channel) in channels {
                channel.listen(for: watch) { data in
                    guard !watch.engine.hub.cause.isOldNews,
                        try wanted.map({ data.includes(try $0.value(watch.variables, in: watch.engine.world)) }) ?? true
                    else { return }
                    let provenance = watch.engine.hub.cause.provenance
                    watch.fire(
                        Firing(trigger: trigger, detail: type) {
                            ["event": ["event_type": .string(type), "data": data, "context": Value(provenance)]]
                        })
                }
            }
        }
    }

    private func webhook(_ trigger: Trigger, _ config: Config) -> Arming {
        let id = config.value("webhook_id", .line.secret)
        let methods =
            config.has("allowed_methods")
            ? config.list("allowed_methods", .word("post", "put", "get", "head")) : ["post", "put"]
        let isLocalOnly = config.value("local_only", .flag, default: true)
        if hub.services.all(WebAddress.self).isEmpty {
            config.reportUnknown("server for webhooks under the key", "web", among: [], key: "webhook_id")
        }
        let channel = engine.webhooks.channel(for: id)
        return { watch in
            channel.listen(for: watch) { request in
                guard methods.contains(request.method.lowercased()), request.isLocal || !isLocalOnly else { return }
                watch.fire(Firing(trigger: trigger, detail: request.method) { Webhooks.variables(of: request) })
            }
        }
    }

    private func noticeChange(_ trigger: Trigger, _ config: Config) -> Arming {
        let kinds = words(config, "update_type") ?? []
        let wanted = config.optional("notification_id", .text)
        return { [unowned engine] watch in
            engine.notices.changes.listen(for: watch) { kind, id, notice in
                guard kinds.isEmpty || kinds.contains(kind), wanted ?? id == id else { return }
                let shown: Value = [
                    "notification_id": .string(id), "title": Value(notice.title), "message": .string(notice.message),
                ]
                watch.fire(
                    Firing(trigger: trigger, detail: "\(id) \(kind)") {
                        ["update_type": .string(kind), "notification": shown]
                    })
            }
        }
    }

    private func lifeEvent(_ trigger: Trigger, _ config: Config) -> Arming {
        let event = config.value("event", .word("start", "shutdown"))
        let channel = event == "start" ? engine.started : engine.stopping
        return { watch in
            channel.listen(for: watch) {
                watch.engine.hub.cause.isDoubtful = true
                watch.fire(Firing(trigger: trigger, detail: event) { ["event": .string(event)] })
            }
        }
    }
}

extension Value {
    /// Whether this value has all that `part` has, at any depth.
    fileprivate func includes(_ part: Value) -> Bool {
        part == .null || part.pairs?.allSatisfy { self[$0.key.text]?.includes($0.value) == true } ?? equals(part)
    }
}
