#version 450
layout(binding = 0) uniform sampler2D albedo;
layout(binding = 1) uniform Light { mat3 frame; vec3 direction; float range; } light;
layout(location = 0) in vec3 normal;
layout(location = 1) in vec2 uv;
layout(location = 0) out vec4 color;
float ambient = 0.125;

void main() {
    vec4 texel = texture(albedo, uv);
    if (any(lessThan(texel.rgb, vec3(0.0)))) discard;
    vec3 bent = refract(light.direction, inverse(light.frame) * normal, 0.75);
    color = texel * (ambient + smoothstep(0.0, light.range, bent.z));
}
