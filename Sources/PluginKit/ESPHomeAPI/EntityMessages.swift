/// The messages about one kind of ESPHome's entities: how a device lists one, reports it, and takes orders for it.
public final class EntityMessages: Sendable {
    /// ESPHome's word for the kind.
    public let name: String
    public let listing: Schema
    public let state: Schema?
    public let order: Schema?

    private typealias Message = (id: Int, device: UInt32, fields: [Schema.Field])

    /// Each kind has the same common fields, but under numbers of its own.
    private init(
        _ name: String, disabled: UInt32, category: UInt32, listing: Message, state: Message? = nil,
        order: Message? = nil
    ) {
        func schema(_ message: Message, _ common: Schema.Field...) -> Schema {
            Schema(message.id, fields: common + [.device(message.device)] + message.fields)
        }
        self.name = name
        self.listing = schema(
            listing, .key(2), .text(3, "name"), .flag(disabled, "is_disabled"), .whole(category, "category"))
        self.state = state.map { schema($0, .key(1)) }
        self.order = order.map { schema($0, .key(1)) }
    }

    public static let binarySensor = EntityMessages(
        "binary_sensor", disabled: 7, category: 9, listing: (12, 10, [.text(5, "class"), .flag(6, "is_status")]),
        state: (21, 4, [.flag(2, "state"), .flag(3, "is_missing")]))
    public static let sensor = EntityMessages(
        "sensor", disabled: 12, category: 13,
        listing: (
            16, 14,
            [
                .text(6, "unit"), .whole(7, "decimals"), .flag(8, "is_forced"), .text(9, "class"),
                .whole(10, "state_class"),
            ]
        ),
        state: (25, 4, [.float(2, "state"), .flag(3, "is_missing")]))
    public static let textSensor = EntityMessages(
        "text_sensor", disabled: 6, category: 7, listing: (18, 9, [.text(8, "class")]), state: (27, 4, word))
    public static let event = EntityMessages(
        "event", disabled: 6, category: 7, listing: (107, 10, [.text(8, "class"), .text(9, "types").list]),
        state: (108, 3, [.text(2, "type")]))
    public static let camera = EntityMessages("camera", disabled: 5, category: 7, listing: (43, 8, []))

    public static let `switch` = EntityMessages(
        "switch", disabled: 7, category: 8, listing: (17, 10, [.text(9, "class")]),
        state: (26, 3, [.flag(2, "state"), .flag(4, "is_missing")]), order: (33, 3, [.flag(2, "state")]))
    public static let button = EntityMessages(
        "button", disabled: 6, category: 7, listing: (61, 9, [.text(8, "class")]), order: (62, 2, []))
    public static let number = EntityMessages(
        "number", disabled: 9, category: 10,
        listing: (
            49, 14,
            [
                .float(6, "min"), .float(7, "max"), .float(8, "step"), .text(11, "unit"), .whole(12, "mode"),
                .text(13, "class"),
            ]
        ),
        state: (50, 4, [.float(2, "state"), .flag(3, "is_missing")]), order: (51, 3, [.float(2, "state")]))
    public static let select = EntityMessages(
        "select", disabled: 7, category: 8, listing: (52, 9, [.text(6, "options").list]), state: (53, 4, word),
        order: (54, 3, [.text(2, "state")]))
    public static let text = EntityMessages(
        "text", disabled: 6, category: 7,
        listing: (97, 12, [.whole(8, "min"), .whole(9, "max"), .text(10, "pattern"), .flag(11, "is_password")]),
        state: (98, 4, word), order: (99, 3, [.text(2, "state")]))
    public static let update = EntityMessages(
        "update", disabled: 6, category: 7, listing: (116, 9, [.text(8, "class")]),
        state: (
            117, 11,
            [
                .flag(2, "is_missing"), .flag(3, "in_progress"), .flag(4, "knows_progress"), .float(5, "progress"),
                .text(6, "installed_version"), .text(7, "latest_version"), .text(8, "title"),
                .text(9, "release_summary"),
                .text(10, "release_url"),
            ]
        ), order: (118, 3, [.whole(2, "command")]))

    public static let cover = EntityMessages(
        "cover", disabled: 9, category: 11,
        listing: (13, 13, [.flag(6, "takes_position"), .flag(7, "tilts"), .text(8, "class"), .flag(12, "stops")]),
        state: (22, 6, [.float(3, "position"), .float(4, "tilt"), .whole(5, "operation")]),
        order: (
            30, 9, [.has(4, "position"), .float(5, "position"), .has(6, "tilt"), .float(7, "tilt"), .flag(8, "stop")]
        ))
    public static let valve = EntityMessages(
        "valve", disabled: 6, category: 7,
        listing: (109, 12, [.text(8, "class"), .flag(10, "takes_position"), .flag(11, "stops")]),
        state: (110, 4, [.float(2, "position"), .whole(3, "operation")]),
        order: (111, 5, [.has(2, "position"), .float(3, "position"), .flag(4, "stop")]))
    public static let lock = EntityMessages(
        "lock", disabled: 6, category: 7,
        listing: (58, 12, [.flag(9, "opens"), .flag(10, "needs_code"), .text(11, "code_format")]),
        state: (59, 3, [.whole(2, "state")]), order: (60, 5, [.whole(2, "command"), .has(3, "code"), .text(4, "code")]))
    public static let alarm = EntityMessages(
        "alarm_control_panel", disabled: 6, category: 7,
        listing: (94, 11, [.whole(8, "features"), .flag(9, "needs_code"), .flag(10, "needs_code_to_arm")]),
        state: (95, 3, [.whole(2, "state")]), order: (96, 4, [.whole(2, "command"), .text(3, "code")]))

    public static let light = EntityMessages(
        "light", disabled: 13, category: 15,
        listing: (
            15, 16,
            [.float(9, "min_mireds"), .float(10, "max_mireds"), .text(11, "effects").list, .whole(12, "modes").list]
        ),
        state: (
            24, 14,
            [
                .flag(2, "state"), .float(3, "brightness"), .float(4, "red"), .float(5, "green"), .float(6, "blue"),
                .float(7, "white"), .float(8, "mireds"), .text(9, "effect"), .float(10, "color_brightness"),
                .whole(11, "mode"), .float(12, "cold"), .float(13, "warm"),
            ]
        ),
        order: (
            32, 28,
            [.has(6, "red"), .float(7, "red"), .float(8, "green"), .float(9, "blue")]
                + optional(
                    .flag(3, "state"), .float(5, "brightness"), .float(11, "white"), .float(13, "mireds"),
                    .whole(15, "transition"), .whole(17, "flash"), .text(19, "effect"), .float(21, "color_brightness"),
                    .whole(23, "mode"), .float(25, "cold"), .float(27, "warm"))
        ))
    public static let fan = EntityMessages(
        "fan", disabled: 9, category: 11,
        listing: (
            14, 13,
            [
                .flag(5, "oscillates"), .flag(6, "takes_speed"), .flag(7, "reverses"), .whole(8, "speeds"),
                .text(12, "presets").list,
            ]
        ),
        state: (
            23, 8,
            [
                .flag(2, "state"), .flag(3, "oscillating"), .whole(5, "direction"), .whole(6, "speed"),
                .text(7, "preset"),
            ]
        ),
        order: (
            31, 14,
            optional(
                .flag(3, "state"), .flag(7, "oscillating"), .whole(9, "direction"), .whole(11, "speed"),
                .text(13, "preset"))
        ))
    public static let climate = EntityMessages(
        "climate", disabled: 18, category: 20,
        listing: (
            46, 26,
            [
                .flag(5, "measures"), .flag(6, "needs_range"), .whole(7, "modes").list, .float(8, "min"),
                .float(9, "max"),
                .float(10, "step"), .flag(12, "tells_action"), .whole(13, "fan_modes").list,
                .whole(14, "swing_modes").list,
                .text(15, "own_fan_modes").list, .whole(16, "preset_modes").list, .text(17, "own_preset_modes").list,
                .float(21, "shown_step"), .flag(22, "measures_humidity"), .flag(23, "takes_humidity"),
                .float(24, "min_humidity"), .float(25, "max_humidity"), .whole(27, "features"), .whole(28, "unit"),
            ]
        ),
        state: (
            47, 16,
            [
                .whole(2, "mode"), .float(3, "current_temperature"), .float(4, "temperature"),
                .float(5, "temperature_low"),
                .float(6, "temperature_high"), .whole(8, "action"), .whole(9, "fan_mode"), .whole(10, "swing_mode"),
                .text(11, "own_fan_mode"), .whole(12, "preset_mode"), .text(13, "own_preset_mode"),
                .float(14, "current_humidity"), .float(15, "target_humidity"), .flag(17, "is_missing"),
            ]
        ),
        order: (
            48, 24,
            optional(
                .whole(3, "mode"), .float(5, "temperature"), .float(7, "temperature_low"),
                .float(9, "temperature_high"),
                .whole(13, "fan_mode"), .whole(15, "swing_mode"), .text(17, "own_fan_mode"), .whole(19, "preset_mode"),
                .text(21, "own_preset_mode"), .float(23, "target_humidity"))
        ))
    public static let waterHeater = EntityMessages(
        "water_heater", disabled: 5, category: 6,
        listing: (
            132, 7,
            [.float(8, "min"), .float(9, "max"), .whole(11, "modes").list, .whole(12, "features"), .whole(13, "unit")]
        ),
        state: (
            133, 5,
            [.float(2, "current_temperature"), .float(3, "temperature"), .whole(4, "mode"), .flag(9, "is_missing")]
        ),
        order: (134, 5, [.whole(2, "given"), .whole(3, "mode"), .float(4, "temperature"), .whole(6, "flags")]))

    /// The kinds for which the hub has no domain. They are read only so that `hubd devices` can name them.
    public static let others = [
        EntityMessages("date", disabled: 6, category: 7, listing: (100, 8, [])),
        EntityMessages("time", disabled: 6, category: 7, listing: (103, 8, [])),
        EntityMessages("datetime", disabled: 6, category: 7, listing: (112, 8, [])),
        EntityMessages("media_player", disabled: 6, category: 7, listing: (63, 10, [])),
    ]

    private static let word: [Schema.Field] = [.text(2, "state"), .flag(3, "is_missing")]

    /// Puts before each field the flag that says that it is meant.
    private static func optional(_ fields: Schema.Field...) -> [Schema.Field] {
        fields.flatMap { [.has($0.number - 1, $0.name), $0] }
    }
}
