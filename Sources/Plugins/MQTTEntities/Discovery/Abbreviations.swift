import HubCore
import Synchronization

/// The short keys that small devices use. Most shorten each word by itself, so `pl_on` is `payload_on`.
enum Abbreviations {
    /// Caches the long form of each key, since a house's thousands of announcements use the same few keys.
    private static let known = Mutex<[String: String]>([:])

    static func expand(_ members: [String: JSON]) -> [String: JSON] {
        rename(members) { key in
            known.withLock { known in
                if let long = known[key] { return long }
                if known.count < 1000, key.utf8.count < 100 { known[key] = expand(key) }
                return expand(key)
            }
        }
    }

    static func expandDevice(_ device: JSON?) -> [String: JSON]? {
        guard var members = device?.object.map({ rename($0) { deviceKeys[$0] ?? $0 } }) else { return nil }
        members["child_device"] = members["child_device"]?.object.map { .object(rename($0) { deviceKeys[$0] ?? $0 }) }
        // Some devices have only an address, such as `[["mac", "…"]]`.
        if members["identifiers"] ?? [] == [] {
            members["identifiers"] = members["connections"]?.array?.first?.array?.last
        }
        return members
    }

    private static func expand(_ key: String) -> String {
        if let irregular = keys[key] { return irregular }
        var parts = key.utf8.split(separator: UInt8(ascii: "_")).map { String(Substring($0)) }
        for index in parts.indices where parts[index] != "temp" || index == 0 || parts[index - 1] != "color" {
            parts[index] = words[parts[index]] ?? parts[index]
        }
        return parts.joined(separator: "_")
    }

    /// Where a key is there in both forms, the short one counts.
    private static func rename(_ members: [String: JSON], by long: (String) -> String) -> [String: JSON] {
        var renamed = members
        for (key, value) in members {
            guard case let name = long(key), name != key else { continue }
            (renamed[key], renamed[name]) = (nil, value)
        }
        return renamed
    }

    private static func table(_ text: String) -> [String: String] {
        Dictionary(
            text.split(whereSeparator: \.isWhitespace).map { $0.split(separator: "=") }.map {
                (String($0[0]), String($0[1]))
            }
        ) { $1 }
    }

    private static let deviceKeys = table(
        "cdev=child_device cns=connections ids=identifiers mdl=model mf=manufacturer sa=suggested_area")

    private static let words = table(
        """
        act=action aft=after ang=angle attr=attributes av=available avail=available avty=availability b=blue
        bri=brightness cat=category cla=class cln=clean clr=color clrm=color_mode cls=close clsd=closed cmd=command
        cmps=components cod=code curr=current def=default dev=device dir=direction dis=disarm dly=delay dsp=display
        dur=duration ent=entity evt=event exp=expire flsh=flash form=format fx=effect g=green h=horizontal hi=high
        hum=humidity init=initial inst=install jam=jammed k=kelvin l=latest lo=low loc=locate lrst=last_reset
        meas=measurement mirs=mireds nite=night opnd=opened ops=options opt=optimistic osc=oscillation p=platform paus=pause
        pct=percentage pl=payload pos=position pow=power pr=preset prc=precision prs=press ptrn=pattern r=red
        rel=release req=required ret=retain rng=range rst=reset s=summary scl=scale sp=spot spd=speed src=source
        stat=state strt=start stype=subtype sug=suggested sup=support t=topic temp=temperature tit=title
        tpl=template trig=trigger trns=transition typ=types u=url uniq=unique unlk=unlock val=value ver=version
        whit=white
        """)

    private static let keys = table(
        """
        atype=automation_type cdevs=child_devices clsd_tilt_pos=closed_tilt_positions en=enabled_by_default
        fanspd_lst=fan_speed_list flsh_tlng=flash_time_long flsh_tsht=flash_time_short
        hum_cmd_t=target_humidity_command_topic hum_cmd_tpl=target_humidity_command_template
        hum_stat_t=target_humidity_state_topic hum_state_tpl=target_humidity_state_template max_temp=max_temp
        min_temp=min_temp temp_step=temp_step pl_arm_custom_b=payload_arm_custom_bypass
        pl_ret=payload_return_to_base pos=reports_position sup_vol=support_volume_set sup_feat=supported_features
        sup_clrm=supported_color_modes vis=visible_by_default
        """)
}
