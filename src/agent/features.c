#include "agent/features.h"

#include "record/feature.h"

#define FEATURE(name) extern const struct luge_feature luge_##name##_feature;
#include "agent/features.def"
#undef FEATURE

static const struct luge_feature *const table[] = {
#define FEATURE(name) &luge_##name##_feature,
#include "agent/features.def"
#undef FEATURE
};

_Static_assert(LUGE_COUNT_OF(table) <= LUGE_FEATURES_MAX, "the config has room for all");

static void (*resume_start)(void);

void luge_features_init(void (*resume)(void))
{
	resume_start = resume;
}

int luge_features_propose_settings(struct luge_input variables, struct luge_bytes *settings,
				   struct luge_problem *problem)
{
	const struct luge_proposal proposal = {variables, settings, resume_start};
	int error = 0;

	for (size_t i = 0; i < LUGE_COUNT_OF(table) && !error; i++)
		error = table[i]->propose_settings ? table[i]->propose_settings(&proposal, problem)
						   : 0;
	return error;
}

int luge_features_configure(struct luge_config *config, struct luge_problem *problem)
{
	size_t count = 0;

	for (size_t i = 0; i < LUGE_COUNT_OF(table); i++) {
		int wanted = table[i]->configure ? table[i]->configure(&config->settings,
								       &config->needs, problem)
						 : 1;

		if (wanted < 0)
			return wanted;
		if (wanted)
			config->features[count++] = table[i];
	}
	return 0;
}
