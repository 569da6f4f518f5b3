// The parts of ESPHome's native API that are not about one entity. The numbers are those of its `api.proto`.
extension Schema {
    public static let hello = Schema(1, .text(1, "client"), .whole(2, "major"), .whole(3, "minor"))
    public static let login = Schema(3)
    public static let loginAnswer = Schema(4, .flag(1, "is_refused"))
    public static let goodbye = Schema(5)
    public static let goodbyeAnswer = Schema(6)
    public static let ping = Schema(7)
    public static let pong = Schema(8)

    public static let askDevice = Schema(9)
    public static let device = Schema(
        10, .text(2, "name"), .text(3, "mac"), .text(4, "version"), .text(6, "model"), .flag(7, "sleeps"),
        .text(8, "project"), .text(12, "manufacturer"), .text(13, "title"), .text(16, "suggested_area"),
        .message(20, "devices", Schema(0, .device(1), .text(2, "name"), .unsigned(3, "area"), .flag(4, "is_child")))
            .list,
        .message(21, "areas", area).list, .message(22, "area", area))
    public static let askEntities = Schema(11)
    public static let endOfEntities = Schema(19)
    public static let askStates = Schema(20)

    public static let askForCalls = Schema(34)
    /// A device's call of one of the hub's actions, or an event.
    public static let call = Schema(
        35, .text(1, "name"), .message(2, "data", pair).list, .message(3, "templates", pair).list,
        .message(4, "variables", pair).list, .flag(5, "is_event"), .unsigned(6, "call"), .flag(7, "wants_answer"),
        .text(8, "answer_template"))
    public static let callAnswer = Schema(130, fields: outcome)
    public static let askTime = Schema(36)
    public static let time = Schema(37, .fixed(1, "seconds"))
    public static let askForWishes = Schema(38)
    /// A device's wish to know one of the hub's states.
    public static let wish = Schema(39, .text(1, "entity"), .text(2, "attribute"), .flag(3, "is_once"))
    public static let wishAnswer = Schema(40, .text(1, "entity"), .text(2, "state"), .text(3, "attribute"))

    /// One of the device's own actions.
    public static let action = Schema(
        41, .text(1, "name"), .key(2), .message(3, "arguments", Schema(0, .text(1, "name"), .whole(2, "type"))).list,
        .whole(4, "answers"))
    public static let runAction = Schema(
        42, .key(1), .message(2, "arguments", argument).list, .unsigned(3, "call"), .flag(4, "wants_answer"))
    public static let actionAnswer = Schema(131, fields: outcome)

    public static let askPicture = Schema(45, .flag(1, "is_single"))
    public static let picture = Schema(44, .key(1), .text(2, "data"), .flag(3, "is_last"))

    public static let askAdverts = Schema(66, .whole(1, "flags"))
    public static let adverts = Schema(
        93,
        .message(
            1, "adverts",
            Schema(0, .long(1, "address"), .zigzag(2, "rssi"), .whole(3, "address_type"), .text(4, "data"))
        ).list)
    public static let scanner = Schema(126, .whole(1, "state"))

    private static let area = Schema(0, .unsigned(1, "area"), .text(2, "name"))
    private static let pair = Schema(0, .text(1, "name"), .text(2, "value"))
    private static let outcome: [Field] = [
        .unsigned(1, "call"), .flag(2, "is_done"), .text(3, "error"), .text(4, "json"),
    ]
    private static let argument = Schema(
        0, .flag(1, "flag"), .float(3, "float"), .text(4, "text"), .zigzag(5, "whole"), .flag(6, "flags").list,
        .zigzag(7, "wholes").list, .float(8, "floats").list, .text(9, "texts").list)
}
